{# Errors in the data. Each find_ macro gives SQL for an error message, which is NULL if there is no error. #}

{% macro find_label_type_error(is_numeric, classes) -%}
  {%- set template = 'CASE WHEN ' ~ cmsql.parse_label_number('{}') ~ ' IS NULL THEN {} END' -%}
  {%- set text_label = cmsql.coalesce_labels(cmsql.list_named_labels(classes), template) -%}
  {{ cmsql.render_message('LABEL_TYPE_MISMATCH', ['CASE WHEN ' ~ is_numeric ~ ' THEN ' ~ text_label ~ ' END']) }}
{%- endmacro %}

{% macro find_third_label_error(min_label, max_label, classes) -%}
  CASE WHEN {{ min_label }} <> {{ max_label }} THEN {{ cmsql.render_message('THIRD_LABEL', [cmsql.join_labels(classes.positive), min_label, max_label]) }} END
{%- endmacro %}

{% macro find_weight_error(total, minimum, null_count) -%}
  {%- set invalid_weight -%}
    CASE
        WHEN {{ null_count }} > 0 THEN 'NULL'
        WHEN {{ minimum }} < 0 THEN {{ cmsql.cast_text(minimum) }}
        WHEN {{ cmsql.is_nan(total) }} OR {{ total }} = {{ cmsql.render_infinity() }} THEN {{ cmsql.cast_text(total) }}
      END
  {%- endset -%}
  {{ cmsql.render_message('INVALID_WEIGHT', [invalid_weight]) }}
{%- endmacro %}

{% macro find_size_error(segment_count, threshold_count) -%}
  {%- set limit = cmsql.get_limits().max_result_rows -%}
  {%- set values = ["'" ~ limit ~ "'", cmsql.cast_text(cmsql.cast_bigint(segment_count)), "'" ~ threshold_count ~ "'"] -%}
  CASE WHEN {{ cmsql.cast_double(segment_count) }} * {{ threshold_count }} > {{ limit }} THEN {{ cmsql.render_message('TOO_MANY_RESULT_ROWS', values) }} END
{%- endmacro %}

{% macro find_threshold_error(is_missing) -%}
  CASE WHEN {{ is_missing }} THEN {{ cmsql.render_message('MISSING_ROW_THRESHOLD') }} END
{%- endmacro %}

{# A message of generated.sql with SQL for each placeholder. It is NULL if any of the values is. #}
{% macro render_message(name, values=[]) -%}
  {%- set terms = [] -%}
  {%- for text in cmsql.get_messages()[name].split('{}') -%}
    {%- do terms.extend(([cmsql.quote_string(text)] if text else []) + values[loop.index0:loop.index]) -%}
  {%- endfor -%}
  {{ terms | join(' || ') }}
{%- endmacro %}

{# The message between the delimiters by which the Python package finds it in an engine's error. #}
{% macro delimit_message(message) -%}
  {{ cmsql.render_message('DELIMITED', [message]) }}
{%- endmacro %}
