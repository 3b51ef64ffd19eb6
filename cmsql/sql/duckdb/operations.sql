{#-
  The public table macros. list_transform over one item evaluates a value once and names it. These
  calls are chained, not nested, because DuckDB binds a nested lambda more slowly.
-#}
{% from 'helpers.sql' import define, fail_with with context -%}
{% set max_thresholds = cmsql.get_limits().max_thresholds -%}
{% set auc_options = ['"by"', 'positive', 'negative', 'totals', 'missing'] -%}
{% set evaluate_options = ['"by"', 'thresholds', 'positive', 'negative', 'totals', 'measures', 'confidence', 'missing'] -%}
{% macro declare(options) %}{{ options | join(' := NULL, ') }} := NULL{% endmacro -%}

{% call define('cm__run_query', 'Runs the text of a query, which can reference the CTE beside it', 'MACRO TABLE') %}(
    source, label, score, weight, threshold_column, query_text) AS TABLE
  WITH "cm:source" AS NOT MATERIALIZED (
    SELECT label AS "cm:label", score AS "cm:score", weight AS "cm:weight", threshold_column AS "cm:threshold", *
    FROM query(cm__render_source(source))
    WHERE {{ cmsql.raise_if('cm__find_constant_error(label)', 'true') }}
  )
  FROM query(query_text)
{% endcall %}
{% call define('cm__evaluate', 'cm_evaluate, given whether there is a weight and a threshold column', 'MACRO TABLE') %}(
    source, label, score, weight, threshold_column, is_weighted, has_threshold_column, {{ evaluate_options | join(', ') }}) AS TABLE
  FROM cm__run_query(source, label, score, weight, threshold_column, list_transform(list_transform(list_transform([{
      'request': cm__parse_request("by", is_weighted, positive, negative, missing, totals,
        {{ cmsql.get_fixed_columns().evaluate }} || cm__list_measure_columns(measures, confidence), measures, confidence),
      'thresholds_text': CAST(thresholds AS VARCHAR)
    }],
    lambda parsed: {
      'request': cm__add_column_lists(parsed['request']),
      'threshold_list': CASE
        WHEN has_threshold_column AND parsed['thresholds_text'] IS NOT NULL THEN {{ fail_with('CONFLICTING_THRESHOLDS') }}
        ELSE cm__parse_thresholds(COALESCE(parsed['thresholds_text'], '[{{ cmsql.get_defaults().threshold }}]'))
      END
    }),
    lambda validated: cm__select_algorithm(validated['request'], validated['threshold_list'], has_threshold_column)),
    lambda planned: cm__compile_evaluate(planned, planned['algorithm'], planned['thresholds'], planned['grid'], has_threshold_column, thresholds IS NULL))[1])
{% endcall %}
{% call define('cm__auc', 'cm_auc, given whether there is a weight', 'MACRO TABLE') %}(
    source, label, score, weight, is_weighted, {{ auc_options | join(', ') }}) AS TABLE
  FROM cm__run_query(source, label, score, weight, NULL, list_transform(list_transform(
    [cm__parse_request("by", is_weighted, positive, negative, missing, totals, {{ cmsql.get_fixed_columns().auc }}, NULL, NULL)],
    lambda validated: cm__add_column_lists(validated)),
    lambda planned: cm__compile_auc(planned))[1])
{% endcall %}
{% call define('cm_grid', 'Thresholds from start by step, including stop if it is a whole number of steps away') %}(start, stop, step) AS
  list_transform([TRY_CAST([CAST(start AS VARCHAR), CAST(stop AS VARCHAR), CAST(step AS VARCHAR)] AS DECIMAL(38, 22)[])], lambda exact: CASE
    WHEN (exact[3] > 0 AND exact[2] >= exact[1]) IS NOT TRUE THEN {{ fail_with('INVALID_GRID') }}
    WHEN (exact[2] - exact[1]) / exact[3] >= {{ max_thresholds }} THEN {{ fail_with('TOO_MANY_THRESHOLDS', [max_thresholds]) }}
    ELSE list_transform(
      list_filter(
        list_transform(range(2 + CAST((exact[2] - exact[1]) / exact[3] AS BIGINT)), lambda grid_index: exact[1] + exact[3] * grid_index),
        lambda grid_value: grid_value <= exact[2]),
      lambda grid_value: CAST(CAST(grid_value AS VARCHAR) AS DOUBLE))
  END)[1]
{% endcall %}
{% call define('cm_evaluate', 'Confusion counts and measures for every segment at every threshold, in one pass', 'MACRO TABLE') %}
  (source, label, score, {{ declare(evaluate_options) }}) AS TABLE
    (FROM cm__evaluate(source, label, score, NULL, NULL, false, false, {{ evaluate_options | join(', ') }})),
  (source, label, score, weight, {{ declare(evaluate_options) }}) AS TABLE
    (FROM cm__evaluate(source, label, score, weight, NULL, true, false, {{ evaluate_options | join(', ') }})),
  -- Overloads must differ in their number of parameters.
  (source, label, score, threshold_column, {{ declare(evaluate_options + ['_1', '_2']) }}) AS TABLE
    (FROM cm__evaluate(source, label, score, NULL, threshold_column, false, true, {{ evaluate_options | join(', ') }})),
  (source, label, score, weight, threshold_column, {{ declare(evaluate_options) }}) AS TABLE
    (FROM cm__evaluate(source, label, score, weight, threshold_column, true, true, {{ evaluate_options | join(', ') }}))
{% endcall %}
{% call define('cm_auc', 'Exact ROC AUC and average precision for every segment', 'MACRO TABLE') %}
  (source, label, score, {{ declare(auc_options) }}) AS TABLE
    (FROM cm__auc(source, label, score, NULL, false, {{ auc_options | join(', ') }})),
  (source, label, score, weight, {{ declare(auc_options) }}) AS TABLE
    (FROM cm__auc(source, label, score, weight, true, {{ auc_options | join(', ') }}))
{% endcall %}
{#- COLUMNS fails if it matches nothing, so its lists include the column cm:empty. #}
{% set segment = ['"cm:grouped_by"', '"cm:segment"'] %}
{% call define('cm_choose', 'The row of each segment that meets subject_to with the largest maximize. Pass by := [] for no segments', 'MACRO TABLE') %}(
    source, "by", maximize, subject_to := true) AS TABLE
  WITH "cm:candidates" AS (
    SELECT *, {{ cmsql.compute_objective('maximize', 'subject_to') }} AS objective
    FROM (SELECT *, '' AS "cm:empty" FROM query(cm__render_source(source)))
    WHERE ({{ cmsql.reject_aggregates('maximize', 'subject_to') }}) AND CASE
      WHEN typeof(row(*COLUMNS('(?i)^(objective|cm:empty)$'))) = typeof(row('')) THEN true
      ELSE {{ cmsql.raise_error(cmsql.delimit_message(cmsql.render_message('OBJECTIVE_EXISTS'))) }}
    END
  ),
  "cm:keyed" AS (
    SELECT
      *,
      concat(*COLUMNS('^(grouped_by|cm:empty)$')) AS "cm:grouped_by",
      row(*COLUMNS(cm__parse_names("by") || ['cm:empty'])) AS "cm:segment"
    FROM "cm:candidates"
  ),
  "cm:compared" AS (
    SELECT
      *,
      MAX(objective) OVER (by_threshold ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS "cm:largest",
      RANK() OVER by_threshold <> ROW_NUMBER() OVER by_threshold AS "cm:is_repeated"
    FROM "cm:keyed"
    WINDOW by_threshold AS ({{ cmsql.partition_by(segment) }} ORDER BY threshold)
  ),
  "cm:best" AS (
    SELECT * EXCLUDE ("cm:largest", "cm:is_repeated")
    FROM "cm:compared"
    WHERE {{ cmsql.raise_if(
      'CASE WHEN "cm:is_repeated" THEN ' ~ cmsql.render_message('REPEATED_THRESHOLD') ~ ' END', cmsql.is_tied_with_largest('"cm:largest"')
    ) }}
    QUALIFY {{ cmsql.rank_by_threshold(segment) }} = 1
  ),
  "cm:chosen" AS (
    FROM "cm:best" WHERE objective IS NOT NULL
    UNION ALL BY NAME
    SELECT COLUMNS(lambda column_name: list_contains(
      list_transform(cm__parse_names("by") || ['grouped_by', 'cm:grouped_by'], lambda key_name: lower(key_name)), lower(column_name)))
    FROM "cm:best" WHERE objective IS NULL
  )
  FROM query('SELECT * EXCLUDE ("cm:empty", "cm:grouped_by", "cm:segment") FROM "cm:chosen" ORDER BY ' || list_aggregate(
    list_transform(cm__parse_names("by"), lambda key_name: printf(
      $$NOT contains(',' || "cm:grouped_by" || ',', %s), %s NULLS LAST$$,
      cm__quote(',' || key_name || ',', ''''), cm__quote(key_name, '"'))) || ['"cm:grouped_by" DESC'], 'string_agg', ', '))
{% endcall %}
