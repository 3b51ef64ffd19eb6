{# Past 200 buckets, the planner's default estimate of distinct values, bound_buckets would sort the rows. #}
{% macro postgres__get_capabilities() %}
  {{ return(cmsql.build_capabilities({'prefers_search': true, 'max_bounded_bucket': 200, 'probes_score_type': true, 'is_distributed': false})) }}
{% endmacro %}

{% macro postgres__cast_double(value) -%} CAST({{ value }} AS DOUBLE PRECISION) {%- endmacro %}

{# COALESCE resolves a domain to its base type. #}
{% macro get_postgres_type(value) -%} pg_typeof(COALESCE({{ value }}, NULL)) {%- endmacro %}

{% macro postgres__get_type_name(value) -%} {{ cmsql.cast_text(cmsql.get_postgres_type(value)) }} {%- endmacro %}

{% macro list_postgres_number_types() %}
  {{ return(['smallint', 'integer', 'bigint', 'numeric', 'real', 'double precision']) }}
{% endmacro %}

{% macro postgres__is_numeric(value) -%}
  {{ cmsql.get_postgres_type(value) }} IN ('boolean'::REGTYPE{% for name in cmsql.list_postgres_number_types() %}, '{{ name }}'::REGTYPE{% endfor %})
{%- endmacro %}

{% macro postgres__is_boolean(value) -%} {{ cmsql.get_postgres_type(value) }} = CAST('boolean' AS REGTYPE) {%- endmacro %}

{% macro postgres__require_numeric_score(score, score_type, value) -%}
  {{ value if score_type in cmsql.list_postgres_number_types() else cmsql.default__require_numeric_score(score, score_type, value) }}
{%- endmacro %}

{% macro postgres__is_float32(score, score_type) -%}
  {%- if score_type in cmsql.list_postgres_number_types() -%}
    {{ 'TRUE' if score_type == 'real' else 'FALSE' }}
  {%- else -%}
    {{ cmsql.get_postgres_type(score) }} = CAST('real' AS REGTYPE)
  {%- endif -%}
{%- endmacro %}

{# Text is the only type that both booleans and numbers cast to. It is exact unless extra_float_digits < 1. #}
{% macro postgres__cast_score(score, score_type) -%}
  {%- set text = cmsql.cast_text(score) -%}
  {%- set message = "'run SET extra_float_digits = 1 first, as it is ' || (SELECT current_setting('extra_float_digits')) || ', which rounds ' || " ~ text -%}
  {%- if score_type in cmsql.list_postgres_number_types() -%}
    {{ cmsql.cast_double(score) }}
  {%- else -%}
      CASE
        WHEN {{ cmsql.is_boolean(score) }} THEN {{ cmsql.cast_indicator(text ~ " = 'true'") }}
        WHEN (SELECT current_setting('extra_float_digits') IN ('1', '2', '3') IS NOT TRUE)
          THEN {{ cmsql.raise_error(cmsql.delimit_message(message)) }}
        WHEN {{ cmsql.is_float32(score) }} THEN CAST({{ text }} AS REAL)
        ELSE {{ cmsql.cast_double(text) }}
      END
  {%- endif -%}
{%- endmacro %}

{% macro postgres__try_parse_double(text) -%}
  CAST(SUBSTRING({{ text }} FROM '^(?:[-+]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[eE][-+]?[0-9]+)?|NaN|-?Infinity)$') AS DOUBLE PRECISION)
{%- endmacro %}

{# The cast raises an error where other engines round to zero or infinity. #}
{% macro postgres__round_to_float32(value) -%}
      CASE
        WHEN ABS({{ value }}) <= 7.006492321624085e-46 THEN 0
        WHEN ABS({{ value }}) >= 3.4028235677973366e38 THEN {{ value }} * {{ cmsql.render_infinity() }}
        ELSE {{ cmsql.default__round_to_float32(value) }}
      END
{%- endmacro %}

{% macro postgres__parse_double_array(comma_separated) -%}
  CAST(string_to_array({{ comma_separated }}, ',') AS DOUBLE PRECISION[])
{%- endmacro %}

{% macro postgres__round_array_to_float32(array) -%}
  ARRAY(SELECT {{ cmsql.round_to_float32('element') }} FROM UNNEST({{ array }}) AS element ORDER BY element)
{%- endmacro %}

{% macro postgres__search_array(score, thresholds, is_float32) -%} width_bucket({{ score }}, {{ thresholds }}) {%- endmacro %}

{# The planner knows the length of a series, but estimates ten elements for any array. #}
{% macro postgres__unnest_thresholds(threshold_array, threshold_count) %}
  SELECT generate_series(1, {{ threshold_count }}) AS threshold_index, UNNEST(thresholds) AS threshold
  FROM {{ threshold_array }}
{% endmacro %}

{% macro postgres__cast_local_date(time, timezone) -%}
      CASE WHEN {{ cmsql.get_postgres_type(time) }} = CAST('timestamptz' AS REGTYPE)
        THEN CAST(CAST({{ time }} AS TIMESTAMPTZ) AT TIME ZONE {{ timezone }} AS DATE)
        ELSE CAST({{ time }} AS DATE)
      END
{%- endmacro %}

{% macro postgres__truncate_date(day, unit) -%} CAST(DATE_TRUNC('{{ unit }}', CAST({{ day }} AS TIMESTAMP)) AS DATE) {%- endmacro %}
