{# The cells of each segment at one threshold, where bucket is 1 for flagged rows and 0 for the others. #}
{% macro count_cells(relation, segment, threshold) %}
  SELECT
    {{ segment | join(', ') }},
    {{ threshold }} AS threshold,
    {{ cmsql.sum_row_counts() }},
    SUM(CASE WHEN row_class = 1 AND bucket = 1 THEN weighted_count ELSE 0 END) AS tp,
    SUM(CASE WHEN row_class = 0 AND bucket = 1 THEN weighted_count ELSE 0 END) AS fp,
    SUM(CASE WHEN row_class = 1 AND bucket = 0 THEN weighted_count ELSE 0 END) AS fn,
    SUM(CASE WHEN row_class = 0 AND bucket = 0 THEN weighted_count ELSE 0 END) AS tn,
    SUM(CASE WHEN bucket = 1 THEN row_count ELSE 0 END) AS flagged
  FROM {{ relation }}
  GROUP BY {{ segment | join(', ') }}
{% endmacro %}

{% macro sum_row_counts() -%}
    SUM(CASE WHEN row_class < 2 THEN row_count ELSE 0 END) AS n,
    SUM(CASE WHEN row_class = 2 THEN row_count ELSE 0 END) AS missing_label,
    SUM(CASE WHEN row_class = 3 THEN row_count ELSE 0 END) AS missing_score
{%- endmacro %}
