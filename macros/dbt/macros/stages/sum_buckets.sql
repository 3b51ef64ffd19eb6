{# A row for each segment and bucket, with the weight of each class and the three row counts. #}
{% macro sum_buckets(relation, segment) %}
  SELECT
    {{ segment | join(', ') }},
    bucket,
    {{ cmsql.sum_classes() }}
  FROM {{ relation }}
  GROUP BY {{ segment | join(', ') }}, bucket
{% endmacro %}

{# The same, and a row with the totals of each segment, where is_total is 1. #}
{% macro sum_buckets_and_segments(relation, segment) %}
  SELECT
    {{ segment | join(', ') }},
    bucket,
    GROUPING(bucket) AS is_total,
    {{ cmsql.sum_classes() }}
  FROM {{ relation }}
  GROUP BY GROUPING SETS (({{ segment | join(', ') }}, bucket), ({{ segment | join(', ') }}))
{% endmacro %}

{% macro sum_classes() -%}
    SUM(CASE WHEN row_class = 1 THEN weighted_count ELSE 0 END) AS positives,
    SUM(CASE WHEN row_class = 0 THEN weighted_count ELSE 0 END) AS negatives,
    {{ cmsql.sum_row_counts() }}
{%- endmacro %}
