{#
  The stages of evaluate and choose. They end in cm_cells: a row for each segment and threshold,
  with threshold, n, missing_label, missing_score, tp, fp, fn, tn and flagged.
#}
{% macro compile_cells(request) -%}
  {%- set segment = cmsql.list_segment_columns(request) -%}
  {%- set is_float32 = cmsql.is_float32('raw_score', request.score_type) -%}
  {%- if request.thresholds == 'all' -%}
    {{ cmsql.compile_exact_sweep(request, segment) }}
  {%- elif request.thresholds == 'per_row' -%}
    {{ cmsql.compile_row_thresholds(request, segment, is_float32) }}
  {%- elif request.thresholds | length == 1 -%}
    {{ cmsql.compile_single_threshold(request, segment, is_float32) }}
  {%- else -%}
    {{ cmsql.compile_threshold_list(request, segment, is_float32) }}
  {%- endif -%}
{%- endmacro %}

{% macro compile_single_threshold(request, segment, is_float32) -%}
{%- set threshold = cmsql.render_double(request.thresholds[0]) -%}
{%- set positive = cmsql.quote_classes(request.classes).positive if request.has_default_threshold else none -%}
{{ cmsql.compile_counts(
  request, cmsql.bucketize_by_threshold('cm_rows', threshold, is_float32), max_bucket=1,
  summaries=cmsql.summarize_score_type() if positive else {}, errors=[cmsql.check_predicted_classes(positive)] if positive else []
) }},
cm_cells AS ({{ cmsql.count_cells('cm_counts', segment, threshold) }})
{%- endmacro %}

{% macro compile_row_thresholds(request, segment, is_float32) -%}
{{ cmsql.compile_counts(
  request, cmsql.bucketize_by_row_threshold('cm_rows', is_float32),
  summaries=cmsql.summarize_row_thresholds(), errors=[cmsql.check_row_thresholds()], max_bucket=1
) }},
cm_cells AS ({{ cmsql.count_cells('cm_counts', segment, cmsql.find_common_threshold()) }})
{%- endmacro %}

{% macro compile_exact_sweep(request, segment) -%}
{{ cmsql.compile_score_counts(request) }},
cm_bucket_sums AS ({{ cmsql.sum_buckets_and_segments('cm_counts', segment) }}),
cm_cells AS ({{ cmsql.sweep('cm_bucket_sums', segment, request.is_weighted) }})
{%- endmacro %}

{% macro compile_threshold_list(request, segment, is_float32) -%}
{%- set thresholds = request.thresholds -%}
{%- set capabilities = cmsql.get_capabilities() -%}
{%- set grid = none if capabilities.prefers_search else cmsql.detect_uniform_grid(thresholds) -%}
{%- if capabilities.supports_arrays -%}
cm_threshold_array AS ({{ cmsql.parse_threshold_array("'" ~ thresholds | join(',') ~ "'") }}),
cm_thresholds AS ({{ cmsql.unnest_thresholds('cm_threshold_array', thresholds | length) }}),
{% else -%}
cm_thresholds AS ({{ cmsql.enumerate_thresholds(thresholds) }}),
{% endif -%}
{%- if grid -%}
  {%- set bucketize = cmsql.bucketize_by_uniform_grid('cm_rows', grid.start, grid.step, thresholds | length - 1, is_float32) -%}
{%- elif capabilities.search_algorithm == 'lookup_table' -%}
  {%- set bucketize = cmsql.bucketize_by_lookup_table('cm_rows', 'cm_lookup_tables', is_float32) -%}
cm_lookup_tables AS ({{ cmsql.build_lookup_tables('cm_threshold_array') }}),
{% elif capabilities.search_algorithm == 'binary_search' -%}
  {%- set bucketize = cmsql.bucketize_by_binary_search('cm_rows', 'cm_search_arrays', is_float32) -%}
cm_search_arrays AS ({{ cmsql.build_search_arrays('cm_threshold_array') }}),
{% else -%}
  {%- set bucketize = cmsql.bucketize_by_case_tree('cm_rows', thresholds, is_float32) -%}
{%- endif -%}
{{ cmsql.compile_counts(request, bucketize, max_bucket=thresholds | length) }},
cm_bucket_sums AS ({{ cmsql.sum_buckets_and_segments('cm_counts', segment) }}),
cm_filled_buckets AS ({{ cmsql.fill_buckets('cm_bucket_sums', 'cm_thresholds', thresholds | length) }}),
cm_cells AS ({{ cmsql.cumulate('cm_filled_buckets', segment, request.is_weighted) }})
{%- endmacro %}
