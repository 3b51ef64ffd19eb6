{# Any thresholds, on an engine that cannot search an array: a binary search as nested CASE expressions. #}
{% macro bucketize_by_case_tree(relation, thresholds, is_float32) %}
  {%- set float32_tree = none if is_float32 == 'FALSE' else cmsql.build_case_tree(thresholds, 0, true) %}
  SELECT
    *,
    CASE WHEN row_score IS NOT NULL THEN {{ cmsql.select_branch(is_float32, float32_tree, cmsql.build_case_tree(thresholds, 0, false)) }} END AS bucket
  FROM {{ relation }}
{% endmacro %}

{# count_below is the number of thresholds that precede these. #}
{% macro build_case_tree(thresholds, count_below, is_float32) -%}
  {%- if thresholds -%}
    {%- set middle = thresholds | length // 2 -%}
    {%- set threshold = cmsql.render_float32(thresholds[middle]) if is_float32 else cmsql.render_double(thresholds[middle]) -%}
    {%- set upper_half = cmsql.build_case_tree(thresholds[middle + 1:], count_below + middle + 1, is_float32) -%}
    {%- set lower_half = cmsql.build_case_tree(thresholds[:middle], count_below, is_float32) -%}
    CASE WHEN row_score >= {{ threshold }} THEN {{ upper_half }} ELSE {{ lower_half }} END
  {%- else -%}
    {{ count_below }}
  {%- endif -%}
{%- endmacro %}

{# A number rounded to float32. Some engines raise an error if a cast overflows or underflows. #}
{% macro render_float32(number) -%}
  {%- if number | abs >= 3.4028235677973366e38 -%}
    {{ '-' if number < 0 else '' }}{{ cmsql.render_infinity() }}
  {%- elif number | abs <= 7.006492321624085e-46 -%}
    0
  {%- else -%}
    {{ cmsql.round_to_float32(cmsql.render_double(number)) }}
  {%- endif -%}
{%- endmacro %}
