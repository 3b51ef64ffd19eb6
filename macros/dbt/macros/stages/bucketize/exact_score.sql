{# A bucket for each distinct score. Adding 0 converts -0.0 to 0.0. #}
{% macro bucketize_by_score(relation) %}
  SELECT *, row_score + 0 AS bucket
  FROM {{ relation }}
{% endmacro %}
