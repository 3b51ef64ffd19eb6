{# The sums behind AUC for each segment, where bucket is the score. #}
{% macro rank_in_windows(relation, segment) %}
  {%- set from_top = '(' ~ cmsql.partition_by(segment) ~ ' ORDER BY bucket DESC ROWS UNBOUNDED PRECEDING)' %}
  {%- set terms = {'positives': 'ranked.positives', 'negatives': 'ranked.negatives', 'tp': 'tp', 'fp': 'fp'} %}
  SELECT
    {{ segment | join(', ') }},
    SUM(ranked.n) AS n,
    SUM(ranked.missing_label) AS missing_label,
    SUM(ranked.missing_score) AS missing_score,
    SUM(ranked.positives) AS positives,
    SUM(ranked.negatives) AS negatives,
    SUM({{ cmsql.render_formula('discordant_pairs_term', terms) }}) AS discordant_pairs,
    SUM({{ cmsql.render_formula('precision_sum_term', terms) }}) AS precision_sum
  FROM (
    SELECT
      *,
      SUM(positives) OVER {{ from_top }} AS tp,
      SUM(negatives) OVER {{ from_top }} AS fp
    FROM {{ relation }}
  ) AS ranked
  GROUP BY {{ segment | join(', ') }}
{% endmacro %}
