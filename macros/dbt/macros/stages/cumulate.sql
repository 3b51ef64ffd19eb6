{# The cells of each segment at each listed threshold, from running sums over the filled buckets. #}
{% macro cumulate(relation, segment, is_weighted) %}
  SELECT
    {{ segment | join(', ') }},
    threshold,
    {{ cmsql.derive_cells(is_weighted) }}
  FROM (
    SELECT
      {{ segment | join(', ') }},
      is_total,
      threshold,
      n AS total_labelled,
      missing_label AS total_unlabelled,
      missing_score AS total_unscored,
      {%- if not is_weighted %}
      positives AS total_positives,
      {%- endif %}
      {{ cmsql.list_running_sums(segment, is_weighted) }}
    FROM {{ relation }}
  ) AS running_sums
  WHERE is_total = 1
{% endmacro %}

{#
  Sums of the buckets on each side of a row's sort_position. Total rows add nothing, and count a
  bucket at their own position as above. Weights are summed from both ends, because a difference of
  floating-point sums need not be exactly zero.
#}
{% macro list_running_sums(segment, is_weighted) -%}
  {%- set partition = cmsql.partition_by(segment) -%}
  {%- set above = '(' ~ partition ~ ' ORDER BY sort_position DESC, is_total ROWS UNBOUNDED PRECEDING)' -%}
  {%- set below = '(' ~ partition ~ ' ORDER BY sort_position, is_total DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)' -%}
      {%- if is_weighted -%}
      SUM(positives * (1 - is_total)) OVER {{ above }} AS positives_above,
      SUM(negatives * (1 - is_total)) OVER {{ above }} AS negatives_above,
      {% endif -%}
      COALESCE(SUM(positives * (1 - is_total)) OVER {{ below }}, 0) AS positives_below,
      COALESCE(SUM(negatives * (1 - is_total)) OVER {{ below }}, 0) AS negatives_below,
      COALESCE(SUM((n + missing_label) * (1 - is_total)) OVER {{ below }}, 0) AS scored_below
{%- endmacro %}

{% macro derive_cells(is_weighted) -%}
    total_labelled AS n,
    total_unlabelled AS missing_label,
    total_unscored AS missing_score,
    {%- if is_weighted %}
    positives_above AS tp,
    negatives_above AS fp,
    {%- else %}
    total_positives - positives_below AS tp,
    total_labelled - total_positives - negatives_below AS fp,
    {%- endif %}
    positives_below AS fn,
    negatives_below AS tn,
    total_labelled + total_unlabelled - scored_below AS flagged
{%- endmacro %}
