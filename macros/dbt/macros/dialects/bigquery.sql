{% macro bigquery__get_capabilities() %}
  {{ return(cmsql.build_capabilities({'prefers_search': true, 'probes_score_type': true, 'escapes_with_backslash': true})) }}
{% endmacro %}

{% macro bigquery__delimit_identifier(name) -%} `{{ cmsql.escape_with_backslash(name, '`') }}` {%- endmacro %}

{% macro bigquery__cast_text(value) -%} CAST({{ value }} AS STRING) {%- endmacro %}
{% macro bigquery__cast_double(value) -%} CAST({{ value }} AS FLOAT64) {%- endmacro %}
{% macro bigquery__cast_bigint(value) -%} CAST({{ value }} AS INT64) {%- endmacro %}
{% macro bigquery__cast_indicator(condition) -%} CAST({{ condition }} AS INT64) {%- endmacro %}

{# Text is the only type that both booleans and doubles cast to. #}
{% macro bigquery__cast_score(score, score_type) -%}
  {%- if score_type in ['INT64', 'FLOAT64', 'NUMERIC', 'BIGNUMERIC'] -%}
    CAST({{ score }} AS FLOAT64)
  {%- else -%}
    CASE CAST({{ score }} AS STRING) WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE CAST(CAST({{ score }} AS STRING) AS FLOAT64) END
  {%- endif -%}
{%- endmacro %}

{# PARTITION BY does not accept FLOAT64. #}
{% macro bigquery__cast_partition_key(key) -%} FORMAT('%T', {{ key }}) {%- endmacro %}

{% macro bigquery__get_type_name(value) -%} TYPEOF({{ value }}) {%- endmacro %}

{% macro bigquery__is_numeric(value) -%} TYPEOF({{ value }}) IN ('BOOL', 'INT64', 'FLOAT64', 'NUMERIC', 'BIGNUMERIC') {%- endmacro %}

{% macro bigquery__try_parse_double(text) -%} SAFE_CAST({{ text }} AS FLOAT64) {%- endmacro %}

{% macro bigquery__is_nan(value) -%} IS_NAN({{ value }}) {%- endmacro %}

{% macro bigquery__null_if_nan(value) -%} IF(IS_NAN({{ value }}), NULL, {{ value }}) {%- endmacro %}

{% macro bigquery__raise_error(message) -%} ERROR({{ message }}) {%- endmacro %}

{% macro bigquery__parse_double_array(comma_separated) -%}
  ARRAY(SELECT CAST(element AS FLOAT64) FROM UNNEST(SPLIT({{ comma_separated }}, ',')) AS element ORDER BY 1)
{%- endmacro %}

{% macro bigquery__search_array(score, thresholds, is_float32) -%} RANGE_BUCKET({{ score }}, {{ thresholds }}) {%- endmacro %}

{% macro bigquery__unnest_thresholds(threshold_array, threshold_count) %}
  SELECT array_offset + 1 AS threshold_index, threshold
  FROM UNNEST((SELECT thresholds FROM {{ threshold_array }})) AS threshold WITH OFFSET AS array_offset
{% endmacro %}

{% macro bigquery__cast_local_date(time, timezone) -%}
  CASE WHEN TYPEOF({{ time }}) = 'TIMESTAMP' THEN DATE(CAST({{ time }} AS TIMESTAMP), {{ timezone }}) ELSE CAST({{ time }} AS DATE) END
{%- endmacro %}

{% macro bigquery__truncate_date(day, unit) -%}
  DATE_TRUNC({{ day }}, {{ 'WEEK(MONDAY)' if unit == 'week' else unit | upper }})
{%- endmacro %}
