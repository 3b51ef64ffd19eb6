{#-
  A macro for each stage of the dbt package, which returns that stage's SELECT as a string, with its
  arguments filled in by format().

  They are not table macros, because GROUPING SETS and PARTITION BY cannot take a variable list of
  columns. A list of keys may be empty only where it comes last, as DuckDB accepts a trailing comma.
-#}
{% from 'helpers.sql' import define, as_string, embed, embed_list with context -%}
{% set relation, segment = embed('relation'), [embed('segment')] -%}
{% set is_float32 = cmsql.is_float32('raw_score') -%}

{% macro define_stage(name, parameters, sql) -%}
{% call define('cm__' ~ name, 'The SQL of the stage ' ~ name) %}({{ parameters }}) AS {{ as_string(sql) }}{% endcall %}
{% endmacro -%}

{#- The body of the call takes is_weighted. -#}
{% macro define_weighted_stage(name, parameters) -%}
{% set weighted_sql, unweighted_sql = caller(true), caller(false) -%}
{% call define('cm__' ~ name, 'The SQL of the stage ' ~ name) %}({{ parameters }}, is_weighted) AS
CASE WHEN is_weighted THEN {{ as_string(weighted_sql) }} ELSE {{ as_string(unweighted_sql) }} END
{% endcall %}
{% endmacro -%}

{{ define_stage('project', 'relation, projected', cmsql.project(relation, none, [embed_list('projected')])) -}}
{{ define_stage('parse_threshold_array', 'comma_separated', cmsql.parse_threshold_array(embed('comma_separated'))) -}}
{{ define_stage('unnest_thresholds', 'relation', cmsql.unnest_thresholds(relation, none)) -}}
{{ define_stage('build_lookup_tables', 'relation', cmsql.build_lookup_tables(relation)) -}}
{{ define_stage('bucketize_by_threshold', 'relation, threshold', cmsql.bucketize_by_threshold(relation, embed('threshold'), is_float32)) -}}
{{ define_stage('bucketize_by_row_threshold', 'relation', cmsql.bucketize_by_row_threshold(relation, is_float32)) -}}
{{ define_stage(
  'bucketize_by_uniform_grid', 'relation, start, step, last_index',
  cmsql.bucketize_by_uniform_grid(relation, embed('start'), embed('step'), embed('last_index'), is_float32)
) -}}
{{ define_stage('bucketize_by_lookup_table', 'relation, lookup_tables', cmsql.bucketize_by_lookup_table(relation, embed('lookup_tables'), is_float32)) -}}
{{ define_stage('bucketize_by_score', 'relation', cmsql.bucketize_by_score(relation)) -}}
{{ define_stage('bucketize_all_scores', 'relation', cmsql.bucketize_all_scores(relation)) -}}
{% call(is_weighted) define_weighted_stage('build_histogram', 'relation, keys') -%}
  {{ cmsql.build_histogram(relation, [embed('keys')], is_weighted, []) }}
{%- endcall -%}
{% call(is_weighted) define_weighted_stage('build_histogram_with_summaries', 'relation, keys, summaries') -%}
  {{ cmsql.build_histogram(relation, [embed('keys')], is_weighted, [embed('summaries')]) }}
{%- endcall -%}
{% call(is_weighted) define_weighted_stage('convert_rows_to_groups', 'relation') -%}
  {{ cmsql.convert_rows_to_groups(relation, is_weighted) }}
{%- endcall -%}
{{ define_stage('classify_binary_labels', 'relation', cmsql.classify_binary_labels(relation)) -}}
{% set positive, negative, missing = embed('positive'), embed('negative'), embed('missing') -%}
{{ define_stage(
  'classify_named_labels', 'relation, positive, negative, missing',
  cmsql.classify_named_labels(relation, {'positive': positive, 'negative': negative, 'missing': missing})
) -}}
{{ define_stage(
  'classify_and_infer_negative', 'relation, positive, missing',
  cmsql.classify_and_infer_labels(relation, {'positive': positive, 'negative': none, 'missing': missing}, true)
) -}}
{{ define_stage(
  'classify_and_infer_missing', 'relation, positive, negative',
  cmsql.classify_and_infer_labels(relation, {'positive': positive, 'negative': negative, 'missing': none}, false)
) -}}
{{ define_stage('validate', 'relation, errors', cmsql.validate(relation, [embed('errors')])) -}}
{{ define_stage(
  'expand_grouping_sets', 'relation, grouping_sets, carried',
  cmsql.expand_grouping_sets(relation, embed('grouping_sets'), [], [embed_list('carried')])
) -}}
{{ define_stage('count_cells', 'relation, segment, threshold', cmsql.count_cells(relation, segment, embed('threshold'))) -}}
{{ define_stage('sum_buckets', 'relation, segment', cmsql.sum_buckets(relation, segment)) -}}
{{ define_stage('sum_buckets_and_segments', 'relation, segment', cmsql.sum_buckets_and_segments(relation, segment)) -}}
{{ define_stage('fill_buckets', 'relation, thresholds, threshold_count', cmsql.fill_buckets(relation, embed('thresholds'), embed('threshold_count'))) -}}
{% call(is_weighted) define_weighted_stage('cumulate', 'relation, segment') -%}
  {{ cmsql.cumulate(relation, segment, is_weighted) }}
{%- endcall -%}
{% call(is_weighted) define_weighted_stage('sweep', 'relation, segment') -%}
  {{ cmsql.sweep(relation, segment, is_weighted) }}
{%- endcall -%}
{{ define_stage('rank_in_windows', 'relation, segment', cmsql.rank_in_windows(relation, segment)) -}}
{{ define_stage('sort_scores', 'relation, segment', cmsql.sort_scores(relation, segment)) -}}
{{ define_stage('rank_in_arrays', 'relation, segment', cmsql.rank_in_arrays(relation, segment)) -}}
{{ define_stage('report', 'relation, selected, sort_keys', cmsql.report(relation, [embed_list('selected')], [embed('sort_keys')])) -}}
