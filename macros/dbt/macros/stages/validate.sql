{#
  Raises the first of errors that is not NULL, or else label_error. Otherwise it adds row_class:
  label_class, or 3 for a missing score. Every count depends on row_class, so no optimizer can
  remove the checks.
#}
{% macro validate(relation, errors) %}
  SELECT
    *,
    {{ cmsql.raise_if('error_message' if errors else 'label_error', 'CASE WHEN bucket IS NULL THEN 3 ELSE label_class END') }} AS row_class
  {%- if errors %}
  FROM (
    SELECT *, COALESCE({{ errors | join(', ') }}, label_error) AS error_message
    FROM {{ relation }}
  ) AS checked
  {%- else %}
  FROM {{ relation }}
  {%- endif %}
{% endmacro %}

{# Only rows with both a label and a score need a valid weight. #}
{% macro check_weights() -%}
  CASE WHEN label_class < 2 AND bucket IS NOT NULL THEN {{ cmsql.find_weight_error('weighted_count', 'min_weight', 'null_weight_count') }} END
{%- endmacro %}
