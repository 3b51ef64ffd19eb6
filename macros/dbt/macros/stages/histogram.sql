{#
  Groups the rows by bucket, label and keys. The label is not yet interpreted, so that every check
  runs on the groups instead of the rows.

  Out: bucket, row_label, the keys, row_count, weighted_count, the summaries, and with weights
  min_weight and null_weight_count.
#}
{% macro build_histogram(relation, keys, is_weighted, summaries, bucket_column='bucket') %}
  SELECT
    {{ bucket_column if bucket_column == 'bucket' else bucket_column ~ ' AS bucket' }},
    row_label,
    {{ cmsql.cast_double('COUNT(*)') }} AS row_count,
    {%- if is_weighted %}
    MIN(row_weight) AS min_weight,
    COUNT(*) - COUNT(row_weight) AS null_weight_count,
    SUM(row_weight) AS weighted_count
    {%- else %}
    {{ cmsql.cast_double('COUNT(*)') }} AS weighted_count
    {%- endif %}
    {%- for column in summaries + keys %},
    {{ column }}
    {%- endfor %}
  FROM {{ relation }}
  GROUP BY {{ ([bucket_column, 'row_label'] + keys) | join(', ') }}
{% endmacro %}

{# The columns of build_histogram, with each row as a group of its own. #}
{% macro convert_rows_to_groups(relation, is_weighted) %}
  SELECT
    *,
    {{ cmsql.cast_double(1) }} AS row_count,
    {%- if is_weighted %}
    row_weight AS min_weight,
    {{ cmsql.cast_indicator('row_weight IS NULL') }} AS null_weight_count,
    row_weight AS weighted_count
    {%- else %}
    {{ cmsql.cast_double(1) }} AS weighted_count
    {%- endif %}
  FROM {{ relation }}
{% endmacro %}

{#
  Copies bucket to bounded_bucket through a join. PostgreSQL's planner then knows that there are
  few groups, and aggregates with a hash table instead of sorting the rows.
#}
{% macro bound_buckets(relation, max_bucket) %}
  SELECT {{ relation }}.*, bounded_bucket
  FROM {{ relation }}
  LEFT JOIN generate_series(-1, {{ max_bucket }}) AS bounded_bucket ON bounded_bucket = bucket
{% endmacro %}
