{#
  Every bucketize stage adds the column bucket to the projected rows. It is NULL for a row with no
  score, and for listed thresholds it is the number of them that are <= the score.
#}
{% macro bucketize_by_threshold(relation, threshold, is_float32) %}
  SELECT
    *,
    {{ cmsql.cast_indicator('row_score >= ' ~ cmsql.cast_threshold(threshold, is_float32)) }} AS bucket
  FROM {{ relation }}
{% endmacro %}

{% macro summarize_score_type() %}
  {{ return({'has_boolean_score': 'MAX(CASE WHEN ' ~ cmsql.is_boolean('raw_score') ~ ' THEN 1 ELSE 0 END)'}) }}
{% endmacro %}

{# At the default threshold true is flagged, which is wrong for predicted classes if false is positive. #}
{% macro check_predicted_classes(positive) -%}
  CASE WHEN has_boolean_score = 1 AND {{ cmsql.is_named(cmsql.cast_double(0), positive, cmsql.parse_label_number('{}')) }} THEN {{ cmsql.render_message('PREDICTED_CLASSES') }} END
{%- endmacro %}
