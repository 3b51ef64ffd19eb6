{% macro clickhouse__get_capabilities() %}
  {{ return(cmsql.build_capabilities({'escapes_with_backslash': true})) }}
{% endmacro %}

{% macro clickhouse__delimit_identifier(name) -%} "{{ name | replace('\\', '\\\\') | replace('"', '""') }}" {%- endmacro %}

{# Unlike CAST, these functions keep a value nullable. #}
{% macro clickhouse__cast_text(value) -%} toString({{ value }}) {%- endmacro %}
{% macro clickhouse__cast_double(value) -%} toFloat64({{ value }}) {%- endmacro %}
{% macro clickhouse__cast_bigint(value) -%} toInt64({{ value }}) {%- endmacro %}
{% macro clickhouse__cast_indicator(condition) -%} toInt32({{ condition }}) {%- endmacro %}
{% macro clickhouse__round_to_float32(value) -%} toFloat64(toFloat32({{ value }})) {%- endmacro %}

{% macro clickhouse__is_numeric(value) -%}
  match(toTypeName({{ value }}), '^((Nullable|LowCardinality).)*(Bool|U?Int|Float|Decimal)')
{%- endmacro %}

{% macro clickhouse__is_boolean(value) -%} match(toTypeName({{ value }}), '^((Nullable|LowCardinality).)*Bool') {%- endmacro %}

{% macro clickhouse__convert_to_lower_case(text) -%} lowerUTF8({{ text }}) {%- endmacro %}

{% macro clickhouse__is_float32(score, score_type) -%} toTypeName({{ score }}) LIKE '%Float32%' {%- endmacro %}

{# toFloat64 does not always give the nearest double. #}
{% macro clickhouse__parse_double(text) -%} JSONExtractFloat({{ text }}) {%- endmacro %}

{% macro clickhouse__try_parse_double(text) -%} toFloat64OrNull({{ text }}) {%- endmacro %}

{% macro clickhouse__render_infinity() -%} toFloat64('inf') {%- endmacro %}

{% macro clickhouse__is_nan(value) -%} isNaN({{ value }}) {%- endmacro %}

{% macro clickhouse__null_if_nan(value) -%} if(isNaN({{ value }}), NULL, {{ value }}) {%- endmacro %}

{# Both branches of a CASE may be evaluated. This cast always is, and fails only for a message. #}
{% macro clickhouse__raise_if(message, value) -%}
  ({{ value }} + toInt64(COALESCE({{ cmsql.delimit_message(message) }}, '0')))
{%- endmacro %}

{% macro clickhouse__parse_double_array(comma_separated) -%}
  JSONExtract('[' || {{ comma_separated }} || ']', 'Array(Float64)')
{%- endmacro %}

{% macro clickhouse__round_array_to_float32(array) -%}
  arrayMap(element -> {{ cmsql.round_to_float32('element') }} + 0, {{ array }})
{%- endmacro %}

{% macro clickhouse__search_array(score, thresholds, is_float32) -%}
      if({{ score }} IS NULL, NULL, transform(
        roundDown(assumeNotNull({{ score }}), arrayPushFront({{ thresholds }}, -{{ cmsql.render_infinity() }})),
        arrayReverse({{ thresholds }}), arrayReverse(arrayEnumerate({{ thresholds }})), 0
      ))
{%- endmacro %}

{# roundDown and transform need constant arrays: a scalar subquery is one, but a column is not. #}
{% macro clickhouse__bucketize_by_binary_search(relation, search_arrays, is_float32) %}
  SELECT
    *,
    {{ cmsql.select_branch(
      is_float32,
      cmsql.search_array('row_score', '(SELECT float32_thresholds FROM ' ~ search_arrays ~ ')', true),
      cmsql.search_array('row_score', '(SELECT float64_thresholds FROM ' ~ search_arrays ~ ')', false)
    ) }} AS bucket
  FROM {{ relation }}
{% endmacro %}

{% macro clickhouse__unnest_thresholds(threshold_array, threshold_count) %}
  SELECT threshold_index, threshold
  FROM {{ threshold_array }} ARRAY JOIN thresholds AS threshold, arrayEnumerate(thresholds) AS threshold_index
{% endmacro %}

{% macro clickhouse__cast_local_date(time, timezone) -%} toDate32({{ time }}, {{ timezone }}) {%- endmacro %}

{% macro clickhouse__truncate_date(day, unit) -%} toDate32(dateTrunc('{{ unit }}', {{ day }})) {%- endmacro %}
