{# The lowest and highest score of the rows that a request selects. #}
{% macro compile_score_range(request) -%}
  {%- set score = cmsql.cast_score(request.score, request.score_type) ~ ' AS double_score' -%}
SELECT MIN(row_score) AS min_score, MAX(row_score) AS max_score
FROM ({{ cmsql.project(request.source, request.where, [score]) }}) AS cm_rows
{%- endmacro %}
