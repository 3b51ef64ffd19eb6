{# The final SELECT: the result's columns under their public names, in the result's order. #}
{% macro report(relation, columns, sort_keys) -%}
SELECT
  {{ columns | join(',\n  ') }}
FROM {{ relation }} AS r
{%- if sort_keys %}
ORDER BY {{ sort_keys | join(', ') }}
{%- endif %}
{%- endmacro %}

{% macro list_result_columns(request) %}
  {% set columns = [] %}
  {% for name, value in cmsql.compute_result_columns(request).items() %}
    {% do columns.append(cmsql.cast_result_column(name, value, request) ~ ' AS ' ~ cmsql.quote_identifier(name)) %}
  {% endfor %}
  {{ return(columns) }}
{% endmacro %}

{# The SQL over r for each result column, by name. Counts are still doubles. #}
{% macro compute_result_columns(request) %}
  {% set values = {} %}
  {% set kept_names = [] %}
  {% for name in request.by %}
    {% do values.update({name: 'r.key_' ~ loop.index}) %}
    {% do kept_names.append(cmsql.name_key_if_kept(cmsql.quote_string(name), loop.index)) %}
  {% endfor %}
  {% set z = none if request.z_score is none else cmsql.render_double(request.z_score) %}
  {% for name in request.columns %}
    {% do values.update({name: cmsql.join_kept_names(kept_names) if name == 'grouped_by' else cmsql.compute_value_column(name, z)}) %}
  {% endfor %}
  {{ return(values) }}
{% endmacro %}

{# A column of r, or a formula whose operands other than z are columns of r. #}
{% macro compute_value_column(name, z) -%}
  {%- if name in cmsql.get_formulas() -%}
    {%- set operands = {} -%}
    {%- for operand in cmsql.get_formula_operands()[name] -%}
      {%- do operands.update({operand: z if operand == 'z' else 'r.' ~ operand}) -%}
    {%- endfor -%}
    {{ cmsql.render_formula(name, operands) }}
  {%- else -%}
    r.{{ name }}
  {%- endif -%}
{%- endmacro %}

{% macro cast_result_column(name, value, request) -%}
  {{ cmsql.cast_bigint(value) if name in request.integer_columns and name not in request.by else value }}
{%- endmacro %}

{# grouped_by: the names of the keys that the row's grouping set keeps, separated by commas. #}
{% macro join_kept_names(kept_names) -%}
  SUBSTRING({{ kept_names | join(' || ') or "''" }}, 2)
{%- endmacro %}

{% macro name_key_if_kept(quoted_name, key_index) -%}
  CASE WHEN SUBSTRING(r.grouping_set, {{ key_index }}, 1) = 'k' THEN ',' || {{ quoted_name }} ELSE '' END
{%- endmacro %}

{# keys and grouping_set are the columns of r to sort by. #}
{% macro list_sort_keys(request, keys=none, grouping_set='grouping_set') %}
  {% set sort_keys = [] %}
  {% for key in (cmsql.list_key_columns(request) if keys is none else keys) %}
    {% do sort_keys.append(cmsql.sort_by_key(key, loop.index, grouping_set if request.totals else none)) %}
  {% endfor %}
  {{ return(sort_keys) }}
{% endmacro %}

{# A total follows its segments, since k sorts before t. #}
{% macro sort_by_key(key, key_index, grouping_set) -%}
  {% if grouping_set %}SUBSTRING(r.{{ grouping_set }}, {{ key_index }}, 1), {% endif %}r.{{ key }} NULLS LAST
{%- endmacro %}
