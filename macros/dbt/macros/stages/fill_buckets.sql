{#
  Copies the total row of each segment to every threshold, so that a threshold whose bucket is empty
  has a row too. A join with the distinct segments would reference the relation twice, and some
  engines would then scan the source twice.

  Adds threshold, which only those copies have, and sort_position, which orders them among the buckets.
  The join depends on the check of the result's size, so a result that is too large is never built.
#}
{% macro fill_buckets(relation, thresholds, threshold_count) %}
  {#- Total rows have no bucket, so they are all in one partition either way. #}
  {%- set window = cmsql.partition_by(['bucket']) if cmsql.get_capabilities().is_distributed else '' %}
  SELECT
    checked_sums.*,
    threshold,
    CASE WHEN is_total = 1 THEN threshold_index ELSE bucket END AS sort_position
  FROM (
    SELECT *, {{ cmsql.raise_if(cmsql.find_size_error('segment_count', threshold_count), 'is_total') }} AS checked_is_total
    FROM (SELECT *, SUM(is_total) OVER ({{ window }}) AS segment_count FROM {{ relation }}) AS with_segment_count
  ) AS checked_sums
  {#- join_key is always 1. With a literal 1, engines plan a nested loop over all buckets and thresholds. #}
  LEFT JOIN (SELECT *, LEAST(threshold_index, 1) AS join_key FROM {{ thresholds }}) AS listed ON checked_is_total = join_key
{% endmacro %}
