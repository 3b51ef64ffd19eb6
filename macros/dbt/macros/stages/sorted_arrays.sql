{# Unweighted AUC in DuckDB, where sorting an array per segment and class is faster than windows. #}

{# One bucket for all scored rows, whose scores the histogram collects. #}
{% macro bucketize_all_scores(relation) %}
  SELECT *, CASE WHEN row_score IS NOT NULL THEN 1 END AS bucket
  FROM {{ relation }}
{% endmacro %}

{% macro collect_scores() %}
  {{ return({'scores': 'list(row_score)'}) }}
{% endmacro %}

{# A row for each segment, with the sorted scores of each class. #}
{% macro sort_scores(relation, segment) %}
  SELECT
    {{ segment | join(', ') }},
    list_sort(flatten(list(CASE WHEN row_class = 1 THEN scores ELSE [] END))) AS positive_scores,
    list_sort(flatten(list(CASE WHEN row_class = 0 THEN scores ELSE [] END))) AS negative_scores,
    {{ cmsql.sum_classes() }}
  FROM {{ relation }}
  GROUP BY {{ segment | join(', ') }}, bucket
{% endmacro %}

{#
  The columns of rank_in_windows, from a binary search of both arrays for each positive.
  Every row uses the same steps, or list_reduce confuses the rows before DuckDB 2.
#}
{% macro rank_in_arrays(relation, segment) %}
  {%- set terms = {'positives': 1, 'negatives': '(cells.fp - cells.negatives_above)', 'tp': 'cells.tp', 'fp': 'cells.fp'} %}
  SELECT
    {{ segment | join(', ') }},
    SUM(n) AS n,
    SUM(missing_label) AS missing_label,
    SUM(missing_score) AS missing_score,
    SUM(positives) AS positives,
    SUM(negatives) AS negatives,
    SUM(list_sum(list_transform(ranks, lambda cells: {{ cmsql.render_formula('discordant_pairs_term', terms) }}))) AS discordant_pairs,
    SUM(list_sum(list_transform(ranks, lambda cells: {{ cmsql.render_formula('precision_sum_term', terms) }}))) AS precision_sum
  FROM (
    SELECT
      *,
      list_transform(positive_scores, lambda score: struct_pack(
        tp := positives - {{ cmsql.bisect_list('score', '>', 'positive_scores', 'steps') }},
        fp := negatives - {{ cmsql.bisect_list('score', '>', 'negative_scores', 'steps') }},
        negatives_above := negatives - {{ cmsql.bisect_list('score', '>=', 'negative_scores', 'steps') }}
      )) AS ranks
    FROM (
      SELECT *, list_transform(range(CAST(LOG2(MAX(n) OVER () + 1) AS BIGINT), -1, -1), lambda power: 1 << power) AS steps
      FROM {{ relation }}
    ) AS with_steps
  ) AS ranked
  GROUP BY {{ segment | join(', ') }}
{% endmacro %}
