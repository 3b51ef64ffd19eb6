{#
  The only scan of the source. It renames the columns in use, so that no user's name can collide
  with a later stage's.

  Out: key_1, key_2, ..., row_label, raw_score (in its own type), row_score (a double, NULL if it
  is missing), and if requested row_weight and row_threshold.
#}
{% macro project(source, where, columns) %}
  SELECT *, {{ cmsql.null_if_nan('double_score') }} AS row_score
  FROM (
    SELECT
      {{ columns | join(',\n      ') }}
    FROM {{ source }}
    {%- if where %}
    WHERE {{ where }}
    {%- endif %}
  ) AS source_rows
{% endmacro %}

{% macro list_projected_columns(request) %}
  {% set columns = [] %}
  {% for expression in request.key_expressions %}
    {% do columns.append(expression ~ ' AS key_' ~ loop.index) %}
  {% endfor %}
  {{ return(
    columns
    + cmsql.project_label_and_score(request.label, request.score, request.score_type)
    + ([cmsql.project_weight(request.weight)] if request.weight else [])
    + ([cmsql.project_threshold(request.threshold_column)] if request.threshold_column else [])
  ) }}
{% endmacro %}

{% macro project_label_and_score(label, score, score_type=none) %}
  {{ return([label ~ ' AS row_label', score ~ ' AS raw_score', cmsql.parse_score(score, score_type) ~ ' AS double_score']) }}
{% endmacro %}

{% macro project_weight(weight) -%}
  {{ cmsql.cast_double(weight) }} AS row_weight
{%- endmacro %}

{% macro project_threshold(threshold) -%}
  {{ cmsql.null_if_nan(cmsql.cast_double(threshold)) }} AS row_threshold
{%- endmacro %}

{#
  A query for the name of the score's type that reads no rows, or none if knowing it gains nothing.
  It keeps where, since a table may require a filter on its partitions.
#}
{% macro probe_score_type(request) %}
  {% if not cmsql.get_capabilities().probes_score_type %} {{ return(none) }} {% endif %}
  {% set where = ' WHERE ' ~ request.where if request.where else '' %}
  {{ return('SELECT ' ~ cmsql.get_type_name('(SELECT ' ~ request.score ~ ' FROM ' ~ request.source ~ where ~ ' LIMIT 0)')) }}
{% endmacro %}
