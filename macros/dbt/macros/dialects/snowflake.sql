{% macro snowflake__get_capabilities() %}
  {{ return(cmsql.build_capabilities({'search_algorithm': 'case_tree', 'escapes_with_backslash': true, 'folds_to_upper_case': true})) }}
{% endmacro %}

{% macro snowflake__cast_score(score, score_type) -%} TO_DOUBLE(TO_VARIANT({{ score }})) {%- endmacro %}

{% macro snowflake__is_numeric(value) -%}
  REGEXP_LIKE(SYSTEM$TYPEOF({{ value }}), '(BOOLEAN|NUMBER|FLOAT|DOUBLE|DECFLOAT).*')
{%- endmacro %}

{% macro snowflake__is_boolean(value) -%} SYSTEM$TYPEOF({{ value }}) LIKE 'BOOLEAN%' {%- endmacro %}

{% macro snowflake__render_infinity() -%} CAST('inf' AS DOUBLE) {%- endmacro %}

{# The elements stay strings until unnest_thresholds. #}
{% macro snowflake__parse_double_array(comma_separated) -%} SPLIT({{ comma_separated }}, ',') {%- endmacro %}

{% macro snowflake__unnest_thresholds(threshold_array, threshold_count) %}
  SELECT unnested.index + 1 AS threshold_index, CAST(CAST(unnested.value AS VARCHAR) AS DOUBLE) AS threshold
  FROM {{ threshold_array }}, LATERAL FLATTEN(INPUT => thresholds) AS unnested
{% endmacro %}

{% macro snowflake__cast_local_date(time, timezone) -%}
      CASE WHEN REGEXP_LIKE(SYSTEM$TYPEOF({{ time }}), 'TIMESTAMP_L?TZ.*')
        THEN CAST(CONVERT_TIMEZONE({{ timezone }}, CAST({{ time }} AS TIMESTAMP_TZ)) AS DATE)
        ELSE CAST({{ time }} AS DATE)
      END
{%- endmacro %}

{# DATE_TRUNC takes the first day of a week from a session parameter. #}
{% macro snowflake__truncate_date(day, unit) -%}
  {{ 'DATEADD(DAY, 1 - DAYOFWEEKISO(' ~ day ~ '), ' ~ day ~ ')' if unit == 'week' else cmsql.default__truncate_date(day, unit) }}
{%- endmacro %}
