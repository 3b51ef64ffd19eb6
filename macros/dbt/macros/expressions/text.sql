{# Users' names, values and SQL as single terms, and lists of terms. #}

{# Always quoted, so that no name is a keyword. A plain lower-case name is folded as if unquoted. #}
{% macro quote_identifier(name) -%}
  {%- set is_folded = cmsql.get_capabilities().folds_to_upper_case and modules.re.fullmatch('[a-z_][a-z0-9_$]*', name) -%}
  {{ cmsql.delimit_identifier(name | upper if is_folded else name) }}
{%- endmacro %}

{% macro quote_identifiers(names) %}
  {% set identifiers = [] %}
  {% for name in names %} {% do identifiers.append(cmsql.quote_identifier(name)) %} {% endfor %}
  {{ return(identifiers) }}
{% endmacro %}

{% macro quote_string(text) -%}
  {%- if cmsql.get_capabilities().escapes_with_backslash -%}
    '{{ cmsql.escape_with_backslash(text, "'") }}'
  {%- else -%}
    '{{ text | replace("'", "''") }}'
  {%- endif -%}
{%- endmacro %}

{% macro escape_with_backslash(text, delimiter) -%}
  {{ text | replace('\\', '\\\\') | replace(delimiter, '\\' ~ delimiter) | replace('\n', '\\n') | replace('\r', '\\r') }}
{%- endmacro %}

{# A user's SQL in parentheses, or none for none. A line break ends any comment on its last line. #}
{% macro parenthesize(sql) %}
  {% if sql is none %} {{ return(none) }} {% endif %}
  {% set text = sql | string %}
  {{ return('(' ~ text ~ ('\n)' if '--' in text or '#' in text or '//' in text else ')')) }}
{% endmacro %}

{% macro alias_columns(expressions_by_name) %}
  {% set columns = [] %}
  {% for name, expression in expressions_by_name.items() %} {% do columns.append(expression ~ ' AS ' ~ name) %} {% endfor %}
  {{ return(columns) }}
{% endmacro %}

{% macro coalesce_all(expressions) -%}
  {{ expressions[0] if expressions | length == 1 else 'COALESCE(' ~ expressions | join(', ') ~ ')' }}
{%- endmacro %}

{% macro partition_by(columns) -%}
  PARTITION BY {% for column in columns %}{{ cmsql.cast_partition_key(column) }}{{ '' if loop.last else ', ' }}{% endfor %}
{%- endmacro %}
