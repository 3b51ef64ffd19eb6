{#
  Operations on the labels that one of positive, negative and missing names. labels.sql describes
  their two forms. In a template, {} stands for each label.
#}

{# The classes of a request, whose labels are text, with each label as a SQL string. #}
{% macro quote_classes(classes) %}
  {% set quoted = {} %}
  {% for role in ['positive', 'negative', 'missing'] %}
    {% set strings = [] %}
    {% for label in classes[role] or [] %} {% do strings.append(cmsql.quote_string(label)) %} {% endfor %}
    {% do quoted.update({role: none if classes[role] is none else strings}) %}
  {% endfor %}
  {{ return(quoted) }}
{% endmacro %}

{# The labels of all three. #}
{% macro list_named_labels(classes) %}
  {% if classes.positive is string %}
    {{ return('list_concat(' ~ [classes.positive, classes.negative, classes.missing] | select | join(', ') ~ ')') }}
  {% endif %}
  {{ return(classes.positive + (classes.negative or []) + (classes.missing or [])) }}
{% endmacro %}

{% macro is_omitted(labels) -%}
  {{ labels ~ ' IS NULL' if labels is string else 'TRUE' if labels is none else 'FALSE' }}
{%- endmacro %}

{# Whether value equals the template of any label. #}
{% macro is_named(value, labels, template='{}') -%}
  {%- if labels is string -%}
    list_contains({{ labels if template == '{}' else cmsql.transform_labels(labels, template) }}, {{ value }})
  {%- else -%}
    {{ value }} IN ({{ cmsql.transform_labels(labels, template) | join(', ') }})
  {%- endif -%}
{%- endmacro %}

{# The first value of the template that is not NULL. #}
{% macro coalesce_labels(labels, template) -%}
  {%- set values = cmsql.transform_labels(labels, template) -%}
  {{ 'list_any_value(' ~ values ~ ')' if labels is string else cmsql.coalesce_all(values) }}
{%- endmacro %}

{% macro join_labels(labels) -%}
  {{ 'list_aggregate(' ~ labels ~ ", 'string_agg', ', ')" if labels is string else labels | join(" || ', ' || ") }}
{%- endmacro %}

{% macro transform_labels(labels, template) %}
  {% if labels is string %}
    {{ return('list_transform(' ~ labels ~ ', lambda named_label: ' ~ template | replace('{}', 'named_label') ~ ')') }}
  {% endif %}
  {% set values = [] %}
  {% for label in labels %} {% do values.append(template | replace('{}', label)) %} {% endfor %}
  {{ return(values) }}
{% endmacro %}
