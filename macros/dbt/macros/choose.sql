{#
  The row of evaluate that meets subject_to with the largest maximize, for every segment.

  maximize and subject_to are SQL over the result's columns. The other arguments are those of
  evaluate, except that thresholds defaults to 'all'.

    {{ cmsql.choose(ref('claims'), 'is_fraud', 'score', by=['region'],
                    maximize='precision', subject_to='sensitivity >= 0.85') }}
#}
{% macro choose(source, label=none, score=none, maximize=none, subject_to=none, by=[], thresholds=none,
                threshold_column=none, weight=none, positive=none, negative=none, totals=none,
                measures=none, confidence=none, where=none, missing=none) -%}
  {{ adapter.dispatch('choose', 'cmsql')(
    source, label, score, maximize, subject_to, by, thresholds, threshold_column, weight,
    positive, negative, totals, measures, confidence, where, missing
  ) }}
{%- endmacro %}

{% macro default__choose(source, label, score, maximize, subject_to, by, thresholds, threshold_column, weight,
                         positive, negative, totals, measures, confidence, where, missing) -%}
  {%- if label is none or score is none or maximize is none -%}
    {%- do exceptions.raise_compiler_error('cmsql: choose evaluates the rows of source, so it needs label, score and maximize.') -%}
  {%- endif -%}
  {%- do cmsql.require_sql({'maximize': maximize}, {'subject_to': subject_to}) -%}
  {%- set request = cmsql.parse_request('choose', source, label, score, by, weight, positive, negative, missing, totals, where) -%}
  {%- do cmsql.add_thresholds(request, 'all' if thresholds is none and threshold_column is none else thresholds, threshold_column) -%}
  {%- set referenced = cmsql.list_referenced_measures(maximize ~ ' ' ~ (subject_to or ''), request.by, confidence) -%}
  {%- do cmsql.add_measures(request, cmsql.parse_measures(measures) + referenced, confidence) -%}
  {%- do request.columns.append('objective') -%}
  {%- do cmsql.validate_key_names(request) -%}
  {%- do request.update({'maximize': cmsql.parenthesize(maximize), 'subject_to': cmsql.parenthesize(subject_to or 'TRUE')}) -%}
  {{ cmsql.compile_choose(request) }}
{%- endmacro %}

{% macro compile_choose(request) -%}
WITH {{ cmsql.compile_cells(request) }},
cm_candidates AS ({{ cmsql.compute_candidates('cm_cells', request) }}),
cm_ranked AS ({{ cmsql.rank_candidates('cm_candidates', request) }})
{{ cmsql.report_best('cm_ranked', request) }}
{%- endmacro %}
