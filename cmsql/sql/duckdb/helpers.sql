{#- Jinja helpers for the other files of this directory. -#}

{# The arguments positive, negative and missing, in the form that the rules for labels take. #}
{% set classes = {
  'positive': 'cm__parse_class(positive, ' ~ cmsql.get_defaults().positive ~ ', positive, missing)',
  'negative': 'cm__parse_class(negative, ' ~ cmsql.get_defaults().negative ~ ', positive, missing)',
  'missing': 'cm__parse_labels(missing)',
} %}

{# Defines a macro. The body of the call is what follows its name. #}
{% macro define(name, description, kind='MACRO') %}
{{ create(name, description, kind, caller() | trim, is_temporary) }}
{%- endmacro %}

{#
  The same, for a body that takes has_overloads. An overload for an omitted argument, whose type is
  "NULL", is quicker to bind, but many database files cannot store it. So it goes in a temporary
  macro, which hides the stored one. DuckDB also selects it for a name that it cannot resolve, so
  each such argument must go through cm__find_unresolved_error too.
#}
{% macro define_overloaded(name, description) %}
{%- if not is_temporary %}
{{ create(name, description, 'MACRO', caller(false) | trim, false) }}
{%- endif %}
{{ create(name, description, 'MACRO', caller(true) | trim, true) }}
{%- endmacro %}

{% macro create(name, description, kind, definition, is_temporary) -%}
CREATE OR REPLACE {{ 'TEMP ' if is_temporary else '' }}MACRO {{ name }}{{ definition }};
COMMENT ON {{ kind }} {{ name }} IS {{ cmsql.quote_string(description) }};
{%- endmacro %}

{# The SQL text as a string. Each embed(expression) in it becomes an argument of format(). #}
{% macro as_string(sql) -%}
  {%- set parts = sql.split('\0') -%}
  {%- set arguments = parts[1::2] | unique(case_sensitive=true) | list -%}
  {%- set text -%}
    $${% for part in parts %}{{ part if loop.index is odd else '{' ~ arguments.index(part) ~ '}' }}{% endfor %}$$
  {%- endset -%}
  {{ 'format(' ~ ([text] + arguments) | join(', ') ~ ')' if arguments else text }}
{%- endmacro %}
{% macro embed(expression) -%} {{ '\0' ~ expression ~ '\0' }} {%- endmacro %}

{# Unlike array_to_string, this binds the list once. It skips NULL, and gives NULL for no items. #}
{% macro join(list, separator="', '") -%} list_aggregate({{ list }}, 'string_agg', {{ separator }}) {%- endmacro %}
{% macro embed_list(list) -%} {{ embed("COALESCE(" ~ join(list) ~ ", '')") }} {%- endmacro %}

{# Raises an error. Unlike error(), a failing cast leaves the expression constant, as query() requires. #}
{% macro fail(message) -%}
  CASE WHEN CAST({{ cmsql.delimit_message(message) }} AS BIGINT) = 0 THEN NULL END
{%- endmacro %}
{% macro fail_with(name, values=[]) -%} {{ fail(cmsql.render_message(name, values | map('string') | list)) }} {%- endmacro %}
