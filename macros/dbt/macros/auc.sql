{#
  Exact ROC AUC and average precision for every segment, as one SELECT.

    {{ cmsql.auc(ref('claims'), 'is_fraud', 'score', by=['region']) }}
#}
{% macro auc(source, label, score, by=[], weight=none, positive=none, negative=none, totals=none, where=none, missing=none) -%}
  {{ adapter.dispatch('auc', 'cmsql')(source, label, score, by, weight, positive, negative, totals, where, missing) }}
{%- endmacro %}

{% macro default__auc(source, label, score, by, weight, positive, negative, totals, where, missing) -%}
  {%- set request = cmsql.parse_request('auc', source, label, score, by, weight, positive, negative, missing, totals, where) -%}
  {%- do cmsql.validate_key_names(request) -%}
  {{ cmsql.compile_auc(request) }}
{%- endmacro %}

{% macro compile_auc(request) -%}
{%- set segment = cmsql.list_segment_columns(request) -%}
{%- if cmsql.get_capabilities().ranks_in_arrays and not request.is_weighted -%}
WITH {{ cmsql.compile_counts(request, cmsql.bucketize_all_scores('cm_rows'), summaries=cmsql.collect_scores()) }},
cm_sorted_scores AS ({{ cmsql.sort_scores('cm_counts', segment) }}),
cm_rank_sums AS ({{ cmsql.rank_in_arrays('cm_sorted_scores', segment) }})
{%- else -%}
WITH {{ cmsql.compile_score_counts(request) }},
cm_bucket_sums AS ({{ cmsql.sum_buckets('cm_counts', segment) }}),
cm_rank_sums AS ({{ cmsql.rank_in_windows('cm_bucket_sums', segment) }})
{%- endif %}
{{ cmsql.report('cm_rank_sums', cmsql.list_result_columns(request), cmsql.list_sort_keys(request)) }}
{%- endmacro %}
