{# Any thresholds, on an engine that can search a sorted array. #}
{% macro bucketize_by_binary_search(relation, search_arrays, is_float32) -%}
  {{ adapter.dispatch('bucketize_by_binary_search', 'cmsql')(relation, search_arrays, is_float32) }}
{%- endmacro %}

{# The arrays become columns first, since the search may be a lambda, which cannot contain a subquery. #}
{% macro default__bucketize_by_binary_search(relation, search_arrays, is_float32) %}
  SELECT
    *,
    {{ cmsql.select_branch(
      is_float32,
      cmsql.search_array('row_score', 'float32_thresholds', true),
      cmsql.search_array('row_score', 'float64_thresholds', false)
    ) }} AS bucket
  FROM (
    SELECT
      (SELECT float32_thresholds FROM {{ search_arrays }}) AS float32_thresholds,
      (SELECT float64_thresholds FROM {{ search_arrays }}) AS float64_thresholds,
      {{ relation }}.*
    FROM {{ relation }}
  ) AS with_thresholds
{% endmacro %}

{# One row, with the thresholds for each precision of score. #}
{% macro build_search_arrays(threshold_array) %}
  SELECT {{ cmsql.round_array_to_float32('thresholds') }} AS float32_thresholds, thresholds AS float64_thresholds
  FROM {{ threshold_array }}
{% endmacro %}
