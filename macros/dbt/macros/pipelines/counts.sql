{#
  The stages that every operation starts with. They scan the source once, and end in cm_counts: a
  row for each segment, bucket and label, with row_class, row_count and weighted_count.

  bucketize    a stage that adds the column bucket to cm_rows
  summaries    further aggregates over the rows of each group, by column name
  errors       further expressions over a group, each giving an error message or NULL
  max_bucket   the largest bucket, if it is known
  groups_rows  false to keep a row for each source row
#}
{% macro compile_counts(request, bucketize, summaries={}, errors=[], max_bucket=none, groups_rows=true) -%}
{%- set keys = cmsql.list_key_columns(request) -%}
{%- set is_bounded = max_bucket is not none and max_bucket <= cmsql.get_capabilities().max_bounded_bucket -%}
{%- set has_grouping_sets = cmsql.has_grouping_sets(request) -%}
{%- set classes = cmsql.quote_classes(request.classes) -%}
cm_rows AS ({{ cmsql.project(request.source, request.where, cmsql.list_projected_columns(request)) }}),
cm_buckets AS ({{ bucketize }}),
{%- if is_bounded %}
cm_bounded_buckets AS ({{ cmsql.bound_buckets('cm_buckets', max_bucket) }}),
cm_histogram AS ({{ cmsql.build_histogram('cm_bounded_buckets', keys, request.is_weighted, cmsql.alias_columns(summaries), 'bounded_bucket') }}),
{%- elif groups_rows %}
cm_histogram AS ({{ cmsql.build_histogram('cm_buckets', keys, request.is_weighted, cmsql.alias_columns(summaries)) }}),
{%- else %}
cm_histogram AS ({{ cmsql.convert_rows_to_groups('cm_buckets', request.is_weighted) }}),
{%- endif %}
cm_classes AS (
  {%- if classes.positive is none %}{{ cmsql.classify_binary_labels('cm_histogram') }}
  {%- elif cmsql.infers_labels(classes) %}{{ cmsql.classify_and_infer_labels('cm_histogram', classes, classes.negative is none) }}
  {%- else %}{{ cmsql.classify_named_labels('cm_histogram', classes) }}
  {%- endif -%}
),
{{ 'cm_validated' if has_grouping_sets else 'cm_counts' }} AS ({{
  cmsql.validate('cm_classes', errors + ([cmsql.check_weights()] if request.is_weighted else []))
}})
{%- if has_grouping_sets %},
cm_counts AS ({{ cmsql.expand_grouping_sets(
  'cm_validated', cmsql.list_grouping_sets(keys | length, request.totals), cmsql.mask_keys('cm_validated', keys), summaries | list
) }})
{%- endif -%}
{%- endmacro %}

{#
  compile_counts with a bucket for each distinct score. The histogram then has almost as many rows
  as the source, so it is skipped where a second grouping of that size could not spill to disk.
  Inferring labels needs it, since that check is a window over all groups.
#}
{% macro compile_score_counts(request) -%}
  {{ cmsql.compile_counts(
    request, cmsql.bucketize_by_score('cm_rows'), groups_rows=cmsql.infers_labels(request.classes) or cmsql.get_capabilities().spills_nested_groupings
  ) }}
{%- endmacro %}

{% macro infers_labels(classes) %}
  {{ return(classes.positive is not none and (classes.negative is none or classes.missing is none)) }}
{% endmacro %}

{# With no keys there is one grouping set, so that empty input still has a row. #}
{% macro has_grouping_sets(request) %}
  {{ return(request.totals is not none or not request.by) }}
{% endmacro %}

{% macro list_key_columns(request) %}
  {% set keys = [] %}
  {% for name in request.by %} {% do keys.append('key_' ~ loop.index) %} {% endfor %}
  {{ return(keys) }}
{% endmacro %}

{# The columns that identify a segment in cm_counts. Later stages treat them as opaque. #}
{% macro list_segment_columns(request) %}
  {{ return(cmsql.list_key_columns(request) + (['grouping_set'] if cmsql.has_grouping_sets(request) else [])) }}
{% endmacro %}
