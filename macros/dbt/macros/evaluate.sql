{#
  Confusion counts and measures for every segment at every threshold, as one SELECT.

  label, score, weight, threshold_column and where are SQL; by holds column names.

    {{ cmsql.evaluate(ref('claims'), 'is_fraud', 'score', by=['region'], thresholds=[0.3, 0.5]) }}
#}
{% macro evaluate(source, label, score, by=[], thresholds=none, threshold_column=none, weight=none,
                  positive=none, negative=none, totals=none, measures=none, confidence=none, where=none, missing=none) -%}
  {{ adapter.dispatch('evaluate', 'cmsql')(
    source, label, score, by, thresholds, threshold_column, weight, positive, negative, totals, measures, confidence, where, missing
  ) }}
{%- endmacro %}

{% macro default__evaluate(source, label, score, by, thresholds, threshold_column, weight,
                           positive, negative, totals, measures, confidence, where, missing) -%}
  {%- set request = cmsql.parse_request('evaluate', source, label, score, by, weight, positive, negative, missing, totals, where) -%}
  {%- do cmsql.add_thresholds(request, thresholds, threshold_column) -%}
  {%- do cmsql.add_measures(request, measures, confidence) -%}
  {%- do cmsql.validate_key_names(request) -%}
  {{ cmsql.compile_evaluate(request) }}
{%- endmacro %}

{% macro compile_evaluate(request) -%}
WITH {{ cmsql.compile_cells(request) }}
{{ cmsql.report('cm_cells', cmsql.list_result_columns(request), cmsql.list_sort_keys(request) + ['r.threshold']) }}
{%- endmacro %}
