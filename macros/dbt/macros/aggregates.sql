{#
  Measures at one threshold, as aggregate expressions for any GROUP BY. The public macros, such as
  cmsql.sensitivity, are in generated.sql and call this one.
#}
{% macro aggregate_measure(name, label, score, threshold, weight, positive, negative, missing) -%}
  {%- do cmsql.require_sql({'label': label, 'score': score}, {'weight': weight}) -%}
  {%- do cmsql.require(threshold is string or cmsql.is_finite_number(threshold), 'INVALID_THRESHOLDS', [threshold]) -%}
  {%- set label, score, weight = cmsql.parenthesize(label), cmsql.parenthesize(score), cmsql.parenthesize(weight) -%}
  {%- set threshold = cmsql.parenthesize(threshold) if threshold is string else cmsql.render_double(threshold) -%}
  {%- set classes = cmsql.quote_classes(cmsql.parse_classes(positive, negative, missing)) -%}

  {%- set label_class = cmsql.classify_row(label, classes) -%}
  {%- set outcome = cmsql.encode_outcome(label_class, cmsql.flag_row(score, threshold)) -%}
  {%- set errors = [
    cmsql.find_group_threshold_error(score, threshold),
    cmsql.find_group_label_error(label, classes),
  ] + ([cmsql.find_group_weight_error(outcome, weight)] if weight else []) -%}
  {%- set cells = {} -%}
  {%- for cell in cmsql.get_formula_operands()[name] -%}
    {%- do cells.update({cell: cmsql.sum_outcome(outcome, cmsql.get_cell_outcomes()[cell], weight)}) -%}
  {%- endfor -%}
  ({{ cmsql.raise_if(cmsql.coalesce_all(errors), cmsql.render_formula(name, cells)) }})
{%- endmacro %}

{# 0 or 1 for the class, 2 for a missing label, and NULL for an invalid one. #}
{% macro classify_row(label, classes) -%}
  {%- if classes.positive is none -%}
    {{ cmsql.classify_binary_label(label, cmsql.cast_label_number(label)) }}
  {%- else -%}
    COALESCE({{ cmsql.classify_named_label(label, cmsql.cast_label_number(label), classes) }}, {{ cmsql.classify_unnamed_label(classes) }})
  {%- endif -%}
{%- endmacro %}

{# 1 if the row is flagged, 0 if not, and NULL if it has no score. #}
{% macro flag_row(score, threshold) -%}
  {%- set threshold = cmsql.cast_threshold(cmsql.cast_double(threshold), cmsql.is_float32(score)) -%}
  {{ cmsql.cast_indicator(cmsql.null_if_nan(cmsql.parse_score(score)) ~ ' >= ' ~ threshold) }}
{%- endmacro %}

{% macro get_cell_outcomes() %} {{ return({'tp': 3, 'fp': 1, 'fn': 2, 'tn': 0}) }} {% endmacro %}

{# The code of the row's cell, or 4 or 5 for a missing label, or NULL for a missing score. #}
{% macro encode_outcome(label_class, is_flagged) -%}
  ({{ label_class }} * 2 + {{ is_flagged }})
{%- endmacro %}

{# The condition is outside any CASE, so that the engine computes its terms once for all counts. #}
{% macro count_rows(condition) -%}
  {{ cmsql.cast_double('COALESCE(SUM(' ~ cmsql.cast_indicator(condition) ~ '), 0)') }}
{%- endmacro %}

{% macro sum_outcome(outcome, code, weight) -%}
  {%- set condition = outcome ~ ' = ' ~ code -%}
  {%- if weight is none -%}
    {{ cmsql.count_rows(condition) }}
  {%- else -%}
    COALESCE(SUM(CASE WHEN {{ condition }} THEN {{ cmsql.cast_double(weight) }} END), 0)
  {%- endif -%}
{%- endmacro %}

{# Each of the next three gives an error message for the group, or NULL. #}
{% macro find_group_threshold_error(score, threshold) -%}
  {%- set is_missing = cmsql.null_if_nan(cmsql.cast_double(threshold)) ~ ' IS NULL' -%}
  {{ cmsql.find_threshold_error(
    'COUNT(CASE WHEN ' ~ is_missing ~ ' THEN ' ~ cmsql.null_if_nan(cmsql.parse_score(score)) ~ ' END) > 0'
  ) }}
{%- endmacro %}

{% macro find_group_label_error(label, classes) -%}
  {%- if classes.positive is none -%}
    {{ cmsql.render_message('INVALID_LABEL', ['MAX(' ~ cmsql.show_unclassified_label(label, cmsql.classify_row(label, classes)) ~ ')']) }}
  {%- else -%}
    {{ cmsql.find_named_label_error(cmsql.summarize_labels(label, classes), classes) }}
  {%- endif -%}
{%- endmacro %}

{# Unnamed labels that are negative must be one value, so only the others are each searched for a near match. #}
{% macro summarize_labels(label, classes) %}
  {% set label_number = cmsql.cast_label_number(label) %}
  {% set unnamed = cmsql.show_unnamed_label(label, label_number, cmsql.classify_named_label(label, label_number, classes)) %}
  {% set near_match = cmsql.select_branch(cmsql.is_omitted(classes.negative), "NULLIF('', '')", cmsql.show_near_match(unnamed, classes)) %}
  {{ return({
    'is_numeric': 'COUNT(' ~ label_number ~ ') > 0',
    'minimum': 'MIN(' ~ unnamed ~ ')',
    'maximum': 'MAX(' ~ unnamed ~ ')',
    'near_match': 'MAX(' ~ near_match ~ ')',
  }) }}
{% endmacro %}

{% macro find_named_label_error(summaries, classes) -%}
  {%- set near_matches = [summaries.near_match, cmsql.show_near_match(summaries.maximum, classes), cmsql.show_near_match(summaries.minimum, classes)] -%}
  {{ cmsql.coalesce_all([
    cmsql.find_label_type_error(summaries.is_numeric, classes),
    cmsql.render_message('NEAR_MATCH', [cmsql.coalesce_all(near_matches)]),
    cmsql.select_branch(
      cmsql.is_omitted(classes.negative),
      cmsql.find_third_label_error(summaries.minimum, summaries.maximum, classes),
      cmsql.select_branch(cmsql.is_omitted(classes.missing), 'NULL', cmsql.render_message('UNNAMED_LABEL', [summaries.maximum]))
    ),
  ]) }}
{%- endmacro %}

{% macro find_group_weight_error(outcome, weight) -%}
  {%- set counted = 'CASE WHEN ' ~ outcome ~ ' < 4 THEN ' ~ cmsql.cast_double(weight) ~ ' ELSE 0 END' -%}
  {{ cmsql.find_weight_error('SUM(' ~ counted ~ ')', 'MIN(' ~ counted ~ ')', '(COUNT(*) - COUNT(' ~ counted ~ '))') }}
{%- endmacro %}
