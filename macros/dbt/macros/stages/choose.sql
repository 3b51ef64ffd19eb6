{# The result of evaluate, unsorted. Its counts are doubles, so that a user's division is exact. #}
{% macro compute_candidates(relation, request) %}
  SELECT
    {%- for name, value in cmsql.compute_result_columns(request).items() if name != 'objective' %}
    {{ value }} AS {{ cmsql.quote_identifier(name) }}{{ '' if loop.last else ',' }}
    {%- endfor %}
    {%- if cmsql.has_grouping_sets(request) %},
    r.grouping_set AS cm__grouping_set
    {%- endif %}
  FROM {{ relation }} AS r
{% endmacro %}

{# Adds objective, and cm__rank, which is 1 for the best row of each segment. #}
{% macro rank_candidates(relation, request) %}
  {%- set segment = cmsql.quote_identifiers(request.by) + (['cm__grouping_set'] if cmsql.has_grouping_sets(request) else []) %}
  SELECT *, {{ cmsql.rank_by_threshold(segment) }} AS cm__rank
  FROM (
    SELECT *, MAX(objective) OVER ({{ cmsql.partition_by(segment) }}) AS cm__largest
    FROM (
      SELECT *, {{ cmsql.compute_objective(request.maximize, request.subject_to) }} AS objective
      FROM {{ relation }}
      WHERE {{ cmsql.reject_aggregates(request.maximize, request.subject_to) }}
    ) AS with_objective
  ) AS with_largest
  WHERE {{ cmsql.is_tied_with_largest('cm__largest') }}
{% endmacro %}

{# NULL for a row that does not qualify, or whose objective is not finite. #}
{% macro compute_objective(maximize, subject_to) -%}
  CASE WHEN {{ cmsql.require_condition(subject_to) }} THEN {{ cmsql.null_if_infinite(cmsql.null_if_nan(cmsql.cast_double(maximize))) }} END
{%- endmacro %}

{# Always true. In WHERE, an engine rejects an aggregate or window, which would span all segments. #}
{% macro reject_aggregates(maximize, subject_to) -%}
  TRUE OR {{ maximize }} IS NULL OR {{ subject_to }} IS NULL
{%- endmacro %}

{# If no row of a segment qualifies, all are tied. #}
{% macro is_tied_with_largest(largest) -%}
  ({{ largest }} IS NULL OR objective >= {{ largest }} - ABS({{ largest }}) * {{ cmsql.render_double(cmsql.get_limits().tie_tolerance) }})
{%- endmacro %}

{% macro rank_by_threshold(segment) -%}
  ROW_NUMBER() OVER ({{ cmsql.partition_by(segment) }} ORDER BY threshold DESC NULLS LAST)
{%- endmacro %}

{# The final SELECT. A segment in which no row qualifies keeps only its keys. #}
{% macro report_best(relation, request) -%}
  {%- set columns = [] -%}
  {%- for name in request.by + request.columns -%}
    {%- set column = cmsql.quote_identifier(name) -%}
    {%- set is_key = name in request.by or name == 'grouped_by' -%}
    {%- set value = 'r.' ~ column if is_key else 'CASE WHEN r.objective IS NOT NULL THEN r.' ~ column ~ ' END' -%}
    {%- do columns.append(cmsql.cast_result_column(name, value, request) ~ ' AS ' ~ column) -%}
  {%- endfor -%}
  {{ cmsql.report(
    '(SELECT * FROM ' ~ relation ~ ' WHERE cm__rank = 1)',
    columns,
    cmsql.list_sort_keys(request, cmsql.quote_identifiers(request.by), 'cm__grouping_set')
  ) }}
{%- endmacro %}
