{#
  Copies each group once per grouping set, with NULL for the keys that the set totals. The column
  grouping_set has a letter for each key: k if it is kept, t if it is totalled.

  One more row, which counts nothing, gives the grand total a row on empty input.
#}
{% macro expand_grouping_sets(relation, grouping_sets, masked_keys, summary_columns) -%}
  {{ adapter.dispatch('expand_grouping_sets', 'cmsql')(relation, grouping_sets, masked_keys, summary_columns) }}
{%- endmacro %}

{% macro default__expand_grouping_sets(relation, grouping_sets, masked_keys, summary_columns) %}
  SELECT
    grouping_set, bucket, row_class, row_count, weighted_count
    {%- for column in masked_keys + summary_columns %},
    {{ column }}
    {%- endfor %}
  FROM {{ relation }}
  CROSS JOIN ({{ grouping_sets }}) AS grouping_sets
  UNION ALL
  SELECT '{% for _ in masked_keys %}t{% endfor %}', NULL, 3, {{ cmsql.cast_double(0) }}, {{ cmsql.cast_double(0) }}
    {%- for _ in masked_keys + summary_columns %}, NULL{% endfor %}
{% endmacro %}

{% macro mask_keys(relation, keys) %}
  {% set masked_keys = [] %}
  {% for key in keys %} {% do masked_keys.append(cmsql.mask_key(relation, key, loop.index)) %} {% endfor %}
  {{ return(masked_keys) }}
{% endmacro %}

{% macro mask_key(relation, key, key_index) -%}
  CASE WHEN SUBSTRING(grouping_set, {{ key_index }}, 1) = 'k' THEN {{ relation }}.{{ key }} END AS {{ key }}
{%- endmacro %}

{# A query for the values of grouping_set. A rollup keeps a prefix of the keys, and margins at most one. #}
{% macro list_grouping_sets(key_count, totals) -%}
  {%- if key_count == 0 -%}
    SELECT {{ cmsql.render_text("''") }} AS grouping_set
  {%- elif totals == 'cube' -%}
    {{ cmsql.list_all_grouping_sets(key_count) }}
  {%- else %}
    SELECT grouping_set
    FROM ({{ cmsql.list_all_grouping_sets(key_count) }}) AS all_sets
    WHERE grouping_set NOT LIKE '{{ '%tk%' if totals == 'rollup' else '%k%k%' }}'
  {% endif -%}
{%- endmacro %}

{% macro list_all_grouping_sets(key_count) -%}
  {{ adapter.dispatch('list_all_grouping_sets', 'cmsql')(key_count) }}
{%- endmacro %}

{% macro default__list_all_grouping_sets(key_count) %}
      SELECT {% for index in range(1, key_count + 1) %}{{ ' || ' if index > 1 else '' }}letter_{{ index }}.letter{% endfor %} AS grouping_set
      {%- for index in range(1, key_count + 1) %}
      {{ 'CROSS JOIN' if index > 1 else 'FROM' }} (SELECT {{ cmsql.render_text("'k'") }} AS letter UNION ALL SELECT 't') AS letter_{{ index }}
      {%- endfor %}
    {% endmacro %}
