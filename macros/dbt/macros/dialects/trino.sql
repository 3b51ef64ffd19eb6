{% macro trino__get_capabilities() %} {{ return(cmsql.build_capabilities({})) }} {% endmacro %}

{% macro trino__is_numeric(value) -%}
  regexp_like(typeof({{ value }}), '^(boolean|(tiny|small|big)int|integer|real|double|decimal.*)$')
{%- endmacro %}

{% macro trino__is_float32(score, score_type) -%} typeof({{ score }}) = 'real' {%- endmacro %}

{% macro trino__render_infinity() -%} infinity() {%- endmacro %}

{% macro trino__is_nan(value) -%} is_nan({{ value }}) {%- endmacro %}

{% macro trino__null_if_nan(value) -%} IF(is_nan({{ value }}), NULL, {{ value }}) {%- endmacro %}

{% macro trino__parse_double_array(comma_separated) -%} CAST(split({{ comma_separated }}, ',') AS ARRAY(DOUBLE)) {%- endmacro %}

{# width_bucket rejects infinite bins. For a float32 score, the largest doubles are equivalent. #}
{% macro trino__round_array_to_float32(array) -%}
  transform({{ array }}, element -> LEAST(GREATEST({{ cmsql.round_to_float32('element') }}, -1.7976931348623157e308), 1.7976931348623157e308))
{%- endmacro %}

{% macro trino__search_array(score, thresholds, is_float32) -%}
  width_bucket({{ 'GREATEST(' ~ score ~ ', -1.7976931348623157e308)' if is_float32 else score }}, {{ thresholds }})
{%- endmacro %}

{% macro trino__unnest_thresholds(threshold_array, threshold_count) %}
  SELECT threshold_index, threshold
  FROM {{ threshold_array }} CROSS JOIN UNNEST(thresholds) WITH ORDINALITY AS unnested(threshold, threshold_index)
{% endmacro %}

{% macro trino__render_date(day) -%} CAST('{{ day }}' AS DATE) {%- endmacro %}

{% macro trino__cast_local_date(time, timezone) -%}
      CASE WHEN typeof({{ time }}) LIKE '%with time zone'
        THEN CAST(at_timezone(CAST({{ time }} AS TIMESTAMP(6) WITH TIME ZONE), {{ timezone }}) AS DATE)
        ELSE CAST({{ time }} AS DATE)
      END
{%- endmacro %}
