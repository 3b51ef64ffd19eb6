{# dbt falls back to this file for Databricks, and so does the Python package. #}
{% macro spark__get_capabilities() %}
  {{ return(cmsql.build_capabilities({'escapes_with_backslash': true})) }}
{% endmacro %}

{% macro spark__delimit_identifier(name) -%} `{{ name | replace('`', '``') }}` {%- endmacro %}

{% macro spark__cast_text(value) -%} CAST({{ value }} AS STRING) {%- endmacro %}

{% macro spark__is_numeric(value) -%}
  typeof({{ value }}) RLIKE '^(boolean|(tiny|small|big)?int|float|double|decimal.*)$'
{%- endmacro %}

{% macro spark__is_float32(score, score_type) -%} typeof({{ score }}) = 'float' {%- endmacro %}

{% macro spark__round_to_float32(value) -%} CAST(CAST({{ value }} AS FLOAT) AS DOUBLE) {%- endmacro %}

{% macro spark__null_if_nan(value) -%} nanvl({{ value }}, NULL) {%- endmacro %}

{% macro spark__raise_error(message) -%} raise_error({{ message }}) {%- endmacro %}

{% macro spark__parse_double_array(comma_separated) -%} CAST(split({{ comma_separated }}, ',') AS ARRAY<DOUBLE>) {%- endmacro %}

{% macro spark__round_array_to_float32(array) -%} CAST(CAST({{ array }} AS ARRAY<FLOAT>) AS ARRAY<DOUBLE>) {%- endmacro %}

{% macro spark__search_array(score, thresholds, is_float32) -%}
      CASE WHEN {{ score }} IS NOT NULL THEN aggregate(
        array({{ cmsql.list_search_steps() }}), 0,
        (matched, step) -> IF({{ score }} >= try_element_at({{ thresholds }}, matched + step), matched + step, matched)
      ) END
{%- endmacro %}

{% macro spark__unnest_thresholds(threshold_array, threshold_count) %}
  SELECT array_offset + 1 AS threshold_index, threshold
  FROM {{ threshold_array }} LATERAL VIEW posexplode(thresholds) unnested AS array_offset, threshold
{% endmacro %}

{% macro spark__cast_local_date(time, timezone) -%}
      CASE WHEN typeof({{ time }}) = 'timestamp'
        THEN CAST(convert_timezone({{ timezone }}, CAST({{ time }} AS TIMESTAMP_NTZ)) AS DATE)
        ELSE CAST({{ time }} AS DATE)
      END
{%- endmacro %}

{% macro spark__truncate_date(day, unit) -%} trunc({{ day }}, '{{ unit }}') {%- endmacro %}
