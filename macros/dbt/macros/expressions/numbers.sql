{# The double nearest to a number of Jinja's. Engines parse a string more exactly than a literal. #}
{% macro render_double(number) -%}
  {{ cmsql.parse_double("'" ~ number ~ "'") }}
{%- endmacro %}

{# Casts the threshold to float32 when the score is float32, so that a stored 0.7 is flagged at 0.7. #}
{% macro cast_threshold(threshold, is_float32) -%}
  {{ cmsql.select_branch(is_float32, cmsql.round_to_float32(threshold), threshold) }}
{%- endmacro %}

{# A CASE expression, or only one of its branches if the SQL of condition is TRUE or FALSE. #}
{% macro select_branch(condition, true_value, false_value) -%}
  {%- if condition == 'TRUE' -%}
    {{ true_value }}
  {%- elif condition == 'FALSE' -%}
    {{ false_value }}
  {%- else -%}
    CASE WHEN {{ condition }}
      THEN {{ true_value }}
      ELSE {{ false_value }}
    END
  {%- endif -%}
{%- endmacro %}

{# The score as a double. Any type but a number or boolean is an error. #}
{% macro parse_score(score, score_type=none) -%}
  {{ cmsql.require_numeric_score(score, score_type, cmsql.cast_score(score, score_type)) }}
{%- endmacro %}

{% macro null_if_infinite(value) -%}
  NULLIF(NULLIF({{ value }}, {{ cmsql.render_infinity() }}), -{{ cmsql.render_infinity() }})
{%- endmacro %}

{# A formula of generated.sql, with SQL for each of its operands. #}
{% macro render_formula(name, operands) -%}
  {{ cmsql.get_formulas()[name].format(**operands) }}
{%- endmacro %}

{# The steps of a binary search over up to 131,071 elements. #}
{% macro list_search_steps() -%}
  65536, 32768, 16384, 8192, 4096, 2048, 1024, 512, 256, 128, 64, 32, 16, 8, 4, 2, 1
{%- endmacro %}
