{# One row, with the array thresholds. A string is quicker to parse than as many literals. #}
{% macro parse_threshold_array(comma_separated) %}
  SELECT {{ cmsql.parse_double_array(comma_separated) }} AS thresholds
{% endmacro %}

{# A row for each element of that array: threshold_index, from 1, and threshold. #}
{% macro unnest_thresholds(threshold_array, threshold_count) -%}
  {{ adapter.dispatch('unnest_thresholds', 'cmsql')(threshold_array, threshold_count) }}
{%- endmacro %}

{% macro default__unnest_thresholds(threshold_array, threshold_count) -%} {{ cmsql.require_override('unnest_thresholds') }} {%- endmacro %}

{# The same rows, on an engine with no arrays. The union is nested, or it would exhaust the parser's stack. #}
{% macro enumerate_thresholds(thresholds) %}
  {%- for batch in thresholds | batch(300) %}
  {%- set offset = loop.index0 * 300 %}
  {{ '' if loop.first else 'UNION ALL ' }}(
    SELECT {{ offset + 1 }} AS threshold_index, {{ cmsql.render_double(batch[0]) }} AS threshold
    {%- for threshold in batch[1:] %}
    UNION ALL SELECT {{ offset + loop.index + 1 }}, {{ cmsql.render_double(threshold) }}
    {%- endfor %}
  )
  {%- endfor %}
{% endmacro %}
