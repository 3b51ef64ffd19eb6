{#- The public aggregate macros, from the expressions in aggregates.sql of the dbt package. -#}
{% from 'helpers.sql' import define, define_overloaded, join, fail_with, classes with context -%}
{% set row = 'label, score, threshold, weight, positive, negative, missing' -%}
{% set options = 'threshold := ' ~ cmsql.get_defaults().threshold ~ ', weight := NULL, positive := NULL, negative := NULL' -%}
{% set binary_classes = {'positive': none} -%}
{% set label_class = 'cm__classify_row(label, positive, negative, missing)' -%}
{% set is_flagged = 'cm__flag_row(score, threshold)' -%}
{% set outcome = cmsql.encode_outcome(label_class, is_flagged) -%}

{#- A macro with one body for when all of optional are omitted, and another for when any is not. -#}
{% macro define_optional(name, description, parameters, optional, omitted_sql, passed_sql) -%}
{% call(has_overloads) define_overloaded(name, description) %}
{%- if has_overloads %}({% for name in parameters.split(', ') %}{{ name }}{{ ' "NULL"' if name in optional }}{{ ', ' if not loop.last }}{% endfor %}) AS
  {{ omitted_sql }},
({{ parameters }}) AS
  {{ passed_sql }}
{%- else %}({{ parameters }}) AS
  CASE WHEN {{ 'cm__is_passed(weight)' if 'weight' in optional else optional | join(' IS NOT NULL OR ') ~ ' IS NOT NULL' }} THEN {{ passed_sql }} ELSE {{ omitted_sql }} END
{%- endif %}
{% endcall %}
{% endmacro -%}

{% macro sum_cells(names) -%}
  {% for cell in names %}'{{ cell }}': cm__sum_outcome({{ cmsql.get_cell_outcomes()[cell] }}, {{ row }}),
    {% endfor %}
{%- endmacro -%}

{% macro compute_measure(name) -%}
  {%- set operands = {} -%}
  {%- for operand in cmsql.get_formula_operands()[name] %}{% do operands.update({operand: "counts['" ~ operand ~ "']"}) %}{% endfor -%}
  {{ cmsql.render_formula(name, operands) }}
{%- endmacro -%}

{% macro pack_columns(measure_columns) -%}
{ {% for name in row_counts + cells %}'{{ name }}': counts['{{ name }}'], {% endfor %}
  {%- for name in measure_columns %}
  '{{ name }}': {{ compute_measure(name) }},
  {%- endfor %}
}
{%- endmacro -%}

{% call(has_overloads) define_overloaded('cm__is_passed', 'Whether an argument of an aggregate was passed') %}
{%- if has_overloads %}(argument "NULL") AS false, (argument) AS true
{#- The type of an aggregate is a constant only inside a list. #}
{%- else %}(argument) AS typeof([first(argument)]) <> '"NULL"[]'
{%- endif %}
{% endcall %}
{% call define('cm__flag_row', '1 if a row is flagged, 0 if not, and NULL if it has no score') %}(score, threshold) AS
  {{ cmsql.flag_row('score', 'threshold') }}
{% endcall %}
{{ define_optional(
  'cm__classify_row', "A row's class: 0 or 1, 2 for a missing label, and NULL for an invalid one",
  'label, positive, negative, missing', ['positive', 'missing'],
  cmsql.classify_row('label', binary_classes), cmsql.classify_row('label', classes)
) -}}
{{ define_optional(
  'cm__sum_outcome', 'The number or weight of the rows in one cell', 'code, ' ~ row, ['weight'],
  cmsql.sum_outcome(outcome, 'code', none), cmsql.sum_outcome(outcome, 'code', 'weight')
) -}}
{#- Naming the aggregates and the lists in a struct binds each once. -#}
{% set summaries, fields = cmsql.summarize_labels('label', classes), {} -%}
{% set named_label_error -%}
  list_transform([{
    {%- for name, sql in (summaries | items | list) + (classes | items | list) %}{% do fields.update({name: "labels['" ~ name ~ "']"}) %}
    '{{ name }}': {{ sql }},
    {%- endfor %}
  }], lambda labels: {{ cmsql.find_named_label_error(fields, fields) }})[1]
{%- endset -%}
{{ define_optional(
  'cm__find_label_error', "An error message for a group's labels, or NULL", 'label, positive, negative, missing', ['positive', 'missing'],
  cmsql.find_group_label_error('label', binary_classes),
  cmsql.coalesce_all(['MAX(cm__find_constant_error(label))', named_label_error])
) -}}
{{ define_optional(
  'cm__find_weight_error', "An error message for a group's weights, or NULL", row, ['weight'],
  'MAX(cm__find_unresolved_error(weight))', cmsql.find_group_weight_error(outcome, 'weight')
) -}}
{% call define('cm__find_group_error', "The first error message for a group's rows, or NULL") %}({{ row }}) AS
  COALESCE(
    {{ cmsql.find_group_threshold_error('score', 'threshold') }},
    cm__find_label_error(label, positive, negative, missing),
    cm__find_weight_error({{ row }}))
{% endcall %}
{% call(has_overloads) define_overloaded('cm__compute_measures', 'A struct of the counts and of every measure that may be requested') %}
{%- if has_overloads -%}
(counts, measures "NULL", confidence "NULL") AS {{ pack_columns(cmsql.get_defaults().measures) }},
(counts, measures, confidence "NULL") AS {{ pack_columns(measures) }},
{% endif -%}
(counts, measures, confidence) AS {{ pack_columns(cmsql.get_measure_columns().values() | sum(start=[])) }}
{% endcall %}
{% call define('cm__create_struct', 'A struct with these result columns, to cast another one to') %}(column_names, is_weighted) AS
  from_json('{}', '{' || {{ join("list_transform(column_names, lambda column_name:
    '\"' || column_name || CASE WHEN cm__is_integer_column(column_name, is_weighted) THEN '\": \"BIGINT\"' ELSE '\": \"DOUBLE\"' END)") }} || '}')
{% endcall %}
{% call define('cm_measures', 'A struct of the row counts, the four cells and the measures of each group') %}(
    label, score, {{ options }}, measures := NULL, confidence := NULL, missing := NULL) AS
  cast_to_type(list_transform([{
    'n': {{ cmsql.count_rows(outcome ~ ' < 4') }},
    'missing_label': {{ cmsql.count_rows(outcome ~ ' >= 4') }},
    'missing_score': CAST(COUNT(*) - COUNT({{ is_flagged }}) AS DOUBLE),
    'flagged': {{ cmsql.count_rows(is_flagged ~ ' = 1') }},
    {{ sum_cells(cells) }}'z': cm__compute_z_score(confidence),
    'error': COALESCE(cm__find_argument_error(cm__is_passed(weight), positive, negative, missing, measures, confidence), cm__find_group_error({{ row }}))
  }], lambda counts: {{ cmsql.raise_if("counts['error']", 'cm__compute_measures(counts, measures, confidence)') }})[1],
  cm__create_struct({{ row_counts + cells }} || cm__list_measure_columns(measures, confidence), cm__is_passed(weight)))
{% endcall %}
{% call define('cm_from_counts', 'A struct of the measures of stored counts') %}(tp, fp, fn, tn, measures := NULL, confidence := NULL) AS
  cast_to_type(list_transform([{
    'n': NULL, 'missing_label': NULL, 'missing_score': NULL, 'flagged': CAST(NULL AS DOUBLE), 'z': cm__compute_z_score(confidence),
    {% for cell in cells %}'{{ cell }}': CAST({{ cell }} AS DOUBLE), {% endfor %}
  }], lambda counts: {{ cmsql.raise_if(
    cmsql.coalesce_all(['cm__find_unresolved_error(measures)', cmsql.render_message('INVALID_COUNT', [
      "list_filter([counts['tp'], counts['fp'], counts['fn'], counts['tn']], lambda cell: cell < 0 OR NOT isfinite(cell))[1]"
    ])]),
    'cm__compute_measures(counts, measures, confidence)'
  ) }})[1],
  cm__create_struct(list_transform(cm__list_measure_columns(measures, confidence), lambda requested: CASE
    WHEN list_contains([{% for name in measures if measures[name].is_workload %}'{{ name }}', {% endfor %}], requested)
      THEN {{ fail_with('WORKLOAD_FROM_CELLS', ['requested']) }}
    ELSE requested
  END), false))
{% endcall %}
{%- for name in aggregate_measures %}
{% call define('cm_' ~ name, 'The ' ~ name ~ ' of each group, or NULL if it is undefined. ' ~ measures[name].description.question) %}(
    label, score, {{ options }}, missing := NULL) AS
  list_transform([{
    {{ sum_cells(cmsql.get_formula_operands()[name]) }}'error': COALESCE(cm__find_argument_error(false, positive, negative, missing, NULL, NULL), cm__find_group_error({{ row }}))
  }], lambda counts: {{ cmsql.raise_if("counts['error']", compute_measure(name)) }})[1]
{% endcall %}
{%- endfor %}
