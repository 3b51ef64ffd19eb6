{#
  Any thresholds, in DuckDB, which has no function to search an array. Their range is divided into
  8,192 equal intervals, and a table holds the number of thresholds below each. One comparison then
  gives the bucket, unless the score meets two thresholds of its interval: that takes a binary search.
#}
{% macro bucketize_by_lookup_table(relation, lookup_tables, is_float32) %}
  SELECT
    *,
    {{ cmsql.select_branch(is_float32, cmsql.refine_lower_bound('float32_table'), cmsql.refine_lower_bound('float64_table')) }} AS bucket
  FROM (
    SELECT
      *,
      {{ cmsql.select_branch(is_float32, cmsql.lookup_lower_bound('float32_table'), cmsql.lookup_lower_bound('float64_table')) }} AS lower_bound
    FROM (
      SELECT
        (SELECT float32_table FROM {{ lookup_tables }}) AS float32_table,
        (SELECT float64_table FROM {{ lookup_tables }}) AS float64_table,
        *
      FROM {{ relation }}
    ) AS with_tables
  ) AS with_lower_bound
{% endmacro %}

{% macro lookup_lower_bound(table) -%}
  {{ table }}['counts_below'][1 + {{ cmsql.find_interval('row_score', table ~ "['origin']", table ~ "['scale']") }}]
{%- endmacro %}

{% macro refine_lower_bound(table) -%}
  {%- set thresholds = table ~ "['thresholds']" -%}
  CASE WHEN row_score >= {{ thresholds }}[lower_bound + 2]
        THEN {{ cmsql.bisect_list('row_score', '>=', thresholds) }}
        ELSE lower_bound + {{ cmsql.cast_indicator('row_score >= ' ~ thresholds ~ '[lower_bound + 1]') }}
      END
{%- endmacro %}

{# One row, with a lookup table for each precision of score. #}
{% macro build_lookup_tables(threshold_array) %}
  SELECT
    {{ cmsql.build_lookup_table('float32_thresholds') }} AS float32_table,
    {{ cmsql.build_lookup_table('float64_thresholds') }} AS float64_table
  FROM ({{ cmsql.build_search_arrays(threshold_array) | indent(2) }}  ) AS search_arrays
{% endmacro %}

{# The thresholds end in NaN, which no score meets. The range is clamped so that it stays finite. #}
{% macro build_lookup_table(thresholds) -%}
  {%- set origin = 'LEAST(GREATEST(' ~ thresholds ~ '[1], -1e300), 1e300)' -%}
  {%- set scale = '(8192 / GREATEST(LEAST(GREATEST(' ~ thresholds ~ '[-1], -1e300), 1e300) - ' ~ origin ~ ', 1e-300))' -%}
  struct_pack(
      thresholds := {{ thresholds }} || [CAST('NaN' AS DOUBLE)],
      origin := {{ origin }},
      scale := {{ scale }},
      counts_below := list_transform(
        [list_transform({{ thresholds }}, lambda threshold: {{ cmsql.find_interval('threshold', origin, scale) }})],
        lambda intervals: list_transform(range(8192 + 1), lambda interval_index: {{ cmsql.bisect_list('interval_index', '>', 'intervals') }})
      )[1]
    )
{%- endmacro %}

{% macro find_interval(value, origin, scale) -%}
  CAST(LEAST(GREATEST(({{ value }} - {{ origin }}) * {{ scale }}, 0), 8192) AS INTEGER)
{%- endmacro %}
