{#- Validates the arguments of the public macros. Limits and messages come from the Python package. -#}
{% from 'helpers.sql' import define, define_overloaded, join, fail, fail_with, classes with context -%}
{% set limits = cmsql.get_limits() -%}
{% set default_measures = cmsql.get_defaults().measures -%}

{% call define('cm__parse_names', 'One name or a list of names, as a list') %}(names) AS
  CASE WHEN typeof(names) = 'VARCHAR' THEN [CAST(names AS VARCHAR)] ELSE CAST(names AS VARCHAR[]) END
{% endcall %}
{% call(has_overloads) define_overloaded('cm__selects_null_overload', 'Whether DuckDB selects the overload for an omitted argument') %}
{% if has_overloads %}(argument "NULL") AS true, {% endif %}(argument) AS false
{% endcall %}
{% call define('cm__find_unresolved_error', 'An error message if an argument is taken for omitted but is not, or NULL') %}(argument) AS
  CASE WHEN cm__selects_null_overload(argument) AND argument IS NOT NULL THEN {{ cmsql.render_message('UNRESOLVED_ARGUMENT') }} END
{% endcall %}
{% call define('cm__parse_labels', 'One label or a list of labels, as a list of text') %}(labels) AS
  CASE WHEN suffix(typeof(labels), ']') OR labels IS NULL THEN CAST(labels AS VARCHAR[]) ELSE [CAST(labels AS VARCHAR)] END
{% endcall %}
{% call define('cm__parse_class', 'The labels of positive or negative, which are binary_labels if only missing is given') %}(labels, binary_labels, positive, missing) AS
  CASE WHEN positive IS NULL AND missing IS NOT NULL THEN binary_labels ELSE cm__parse_labels(labels) END
{% endcall %}
{% call define('cm__find_labels_error', 'An error message for the type of positive, negative or missing, or NULL') %}(labels, argument_name) AS
  CASE
    WHEN regexp_matches(typeof(labels), '^(STRUCT|MAP|TUPLE)|\]\[') OR list_count(cm__parse_labels(labels)) < len(cm__parse_labels(labels))
      THEN {{ cmsql.render_message('INVALID_TYPE', ['argument_name', "'a label or a list of them, with no NULL'", 'typeof(labels)']) }}
    WHEN argument_name <> 'missing' AND CAST(labels AS VARCHAR) = '[]' AND typeof(labels) <> 'VARCHAR'
      THEN {{ cmsql.render_message('EMPTY_CLASS', ['argument_name']) }}
  END
{% endcall %}
{% call(has_overloads) define_overloaded('cm__find_class_error', 'An error message for positive, negative and missing, or NULL') %}
{% if has_overloads %}(positive "NULL", negative "NULL", missing "NULL") AS CAST(NULL AS VARCHAR), {% endif %}(positive, negative, missing) AS
  COALESCE(
    CASE WHEN positive IS NULL AND negative IS NOT NULL THEN {{ cmsql.render_message('NEGATIVE_WITHOUT_POSITIVE') }} END,
    {%- for name in classes %}
    cm__find_labels_error({{ name }}, '{{ name }}'),
    {%- endfor %}
    {{ cmsql.render_message('EQUAL_CLASSES', ['list_any_value(list_concat(list_intersect(%s, %s), list_intersect(list_concat(%s, %s), %s)))' | format(
      classes.positive, classes.negative, classes.positive, classes.negative, classes.missing
    )]) }})
{% endcall %}
{% call define('cm__find_constant_error', 'An error message if the label is a string literal, or NULL') %}(label) AS
  CASE WHEN typeof(label) = 'VARCHAR' AND prefix(alias(label), '''') THEN {{ cmsql.render_message('CONSTANT_LABEL', ['alias(label)']) }} END
{% endcall %}
{% call define('cm__quote', 'Text between delimiters, in which the delimiter is doubled') %}(content, delimiter) AS
  delimiter || replace(content, delimiter, delimiter || delimiter) || delimiter
{% endcall %}
{% call(has_overloads) define_overloaded('cm__compute_z_score', "The two-sided normal quantile, by Newton's method on its series") %}
{% if has_overloads %}(confidence "NULL") AS CAST(NULL AS DOUBLE), {% endif %}(confidence) AS
  CASE
    WHEN NOT (confidence > 0 AND confidence <= {{ limits.max_confidence }})
      THEN {{ fail_with('INVALID_CONFIDENCE', [limits.max_confidence, 'confidence']) }}
    ELSE list_reduce(range(40), lambda z, iteration: z + sqrt(pi() / 2) * (
      CAST(confidence AS DOUBLE) * exp(z * z / 2) - list_aggregate(list_transform(range(120), lambda term:
        pow(z / sqrt(2), 2 * term + 1) / gamma(term + 1.5e0)), 'sum')), 0e0)
  END
{% endcall %}
{% call(has_overloads) define_overloaded('cm__list_measure_columns', 'The result columns of the measures, with their bounds') %}
{% if has_overloads %}(measures "NULL", confidence "NULL") AS {{ default_measures }}, {% endif %}(measures, confidence) AS
  flatten(list_transform(
    list_filter(COALESCE(cm__parse_names(measures), {{ default_measures }}), lambda requested, list_index:
      list_index = COALESCE(list_position(cm__parse_names(measures), requested), list_index)),
    lambda requested: CASE
      WHEN confidence IS NOT NULL AND list_contains([{% for name in measures if measures[name].is_proportion %}'{{ name }}', {% endfor %}], requested)
        THEN [requested, requested || '_low', requested || '_high']
      WHEN list_contains({{ measures | list }}, requested) THEN [requested]
      ELSE {{ fail_with('UNKNOWN_MEASURE', ["COALESCE(requested, 'NULL')", cmsql.quote_string(measures | join(', '))]) }}
    END))
{% endcall %}
{% call define('cm__is_integer_column', 'Whether a result column is a 64-bit integer') %}(column_name, is_weighted) AS
  list_contains(CASE WHEN is_weighted THEN {{ cmsql.get_integer_columns().weighted }} ELSE {{ cmsql.get_integer_columns().unweighted }} END, column_name)
{% endcall %}
{% call define('cm__find_argument_error', 'An error message for conflicting arguments, or NULL') %}(is_weighted, positive, negative, missing, measures, confidence) AS
  COALESCE(
    {%- for name in ['positive', 'negative', 'missing', 'measures', 'confidence'] %}
    cm__find_unresolved_error({{ name }}),
    {%- endfor %}
    CASE WHEN is_weighted AND confidence IS NOT NULL THEN {{ cmsql.render_message('WEIGHTED_CONFIDENCE') }} END,
    cm__find_class_error(positive, negative, missing))
{% endcall %}
{% call define('cm__parse_thresholds', 'The distinct thresholds in ascending order, or NULL for all') %}(argument_text) AS
  list_transform([COALESCE(TRY_CAST(argument_text AS DOUBLE[]), [TRY_CAST(argument_text AS DOUBLE)])], lambda numbers: CASE
    WHEN argument_text = 'all' THEN NULL
    WHEN len(numbers) = 0 OR len(list_filter(numbers, lambda number: isfinite(number))) < len(numbers)
      THEN {{ fail_with('INVALID_THRESHOLDS', ['left(argument_text, 100)']) }}
    WHEN list_unique(numbers) > {{ limits.max_thresholds }} THEN {{ fail_with('TOO_MANY_THRESHOLDS', [limits.max_thresholds]) }}
    ELSE list_sort(list_distinct(list_transform(numbers, lambda number: number + 0)))
  END)[1]
{% endcall %}
{% call define('cm__render_labels', 'The SQL of a list of labels, or NULL for NULL') %}(labels) AS
  'CAST([' || CASE WHEN len(labels) = 0 THEN '' ELSE {{ join("list_transform(labels, lambda named_label: cm__quote(named_label, ''''))") }} END || '] AS VARCHAR[])'
{% endcall %}
{% call(has_overloads) define_overloaded('cm__render_classes', 'The SQL of positive, negative and missing, as a list') %}
{% if has_overloads %}(positive "NULL", negative "NULL", missing "NULL") AS CAST([] AS VARCHAR[]), {% endif %}(positive, negative, missing) AS
  list_transform([{{ classes.values() | join(', ') }}], lambda class_labels: cm__render_labels(class_labels))
{% endcall %}
{% call define('cm__parse_request', 'The validated arguments that all operations share, as a struct') %}(
    names, is_weighted, positive, negative, missing, totals, value_columns, measures, confidence) AS
  list_transform([{
    'key_names': COALESCE(cm__parse_names(names), []),
    'totals': CAST(totals AS VARCHAR),
    'result_columns': CASE WHEN totals IS NULL THEN [] ELSE ['grouped_by'] END || value_columns,
    'error': cm__find_argument_error(is_weighted, positive, negative, missing, measures, confidence),
    'classes': cm__render_classes(positive, negative, missing)
  }], lambda parsed: struct_insert(parsed,
    is_weighted := is_weighted,
    {%- for name in classes %}
    {{ name }} := parsed['classes'][{{ loop.index }}],
    {%- endfor %}
    infers_labels := parsed['classes'][1] IS NOT NULL AND list_count(parsed['classes']) < 3,
    z_score := cm__compute_z_score(confidence),
    has_grouping_sets := parsed['totals'] IS NOT NULL OR len(parsed['key_names']) = 0,
    keys := CASE
      WHEN parsed['error'] IS NOT NULL THEN {{ fail("parsed['error']") }}
      WHEN parsed['totals'] NOT IN ('rollup', 'cube', 'margins') THEN {{ fail_with('INVALID_TOTALS', ["parsed['totals']"]) }}
      WHEN parsed['totals'] IS NOT NULL AND len(parsed['key_names']) > {{ limits.max_totals_keys }}
        THEN {{ fail_with('TOO_MANY_TOTALS_KEYS', [limits.max_totals_keys]) }}
      ELSE list_transform(parsed['key_names'], lambda key_name, key_index: CASE
        WHEN key_name IS NULL OR list_contains(
          list_transform(parsed['key_names'][:key_index - 1] || parsed['result_columns'], lambda used_name: lower(used_name)), lower(key_name)
        ) THEN {{ fail_with('DUPLICATE_KEY', ["COALESCE(key_name, 'NULL')"]) }}
        ELSE 'key_' || key_index
      END)
    END
  ))[1]
{% endcall %}
