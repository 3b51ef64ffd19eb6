{#
  The cells of each segment at each of its scores that has any weight, where bucket is the score.
  The total row of a segment becomes its row at infinity, and its counts are the segment's maximum.
#}
{% macro sweep(relation, segment, is_weighted) %}
  SELECT
    {{ segment | join(', ') }},
    sort_position AS threshold,
    {{ cmsql.derive_cells(is_weighted) }}
  FROM (
    SELECT
      {{ segment | join(', ') }},
      is_total,
      sort_position,
      positives + negatives AS bucket_weight,
      MAX(n) OVER ({{ cmsql.partition_by(segment) }}) AS total_labelled,
      MAX(missing_label) OVER ({{ cmsql.partition_by(segment) }}) AS total_unlabelled,
      MAX(missing_score) OVER ({{ cmsql.partition_by(segment) }}) AS total_unscored,
      {%- if not is_weighted %}
      MAX(positives) OVER ({{ cmsql.partition_by(segment) }}) AS total_positives,
      {%- endif %}
      {{ cmsql.list_running_sums(segment, is_weighted) }}
    FROM (
      SELECT *, CASE WHEN is_total = 1 THEN {{ cmsql.render_infinity() }} ELSE bucket END AS sort_position
      FROM {{ relation }}
    ) AS positioned
  ) AS running_sums
  WHERE is_total = 1 OR (bucket_weight > 0 AND sort_position < {{ cmsql.render_infinity() }})
{% endmacro %}
