{#
  The rules for labels. label_number is the label as a double, or NULL if its type is text. A label
  class is 0 for negative, 1 for positive, 2 for a missing label, and NULL for any other.

  classes has the labels named positive, negative and missing. Each is none, a list of SQL strings,
  or in the DuckDB script SQL for a list, which is NULL if the argument was omitted.
#}

{% macro classify_binary_label(label, label_number) -%}
      CASE
        WHEN {{ cmsql.is_missing_label(label, label_number) }} THEN 2
        WHEN {{ label_number }} = 0 THEN 0
        WHEN {{ label_number }} = 1 THEN 1
      END
{%- endmacro %}

{% macro classify_named_label(label, label_number, classes) -%}
      CASE
        WHEN {{ cmsql.is_missing_label(label, label_number) }} THEN 2
        {%- for labels, label_class in [(classes.positive, 1), (classes.negative, 0), (classes.missing, 2)] if labels %}
        WHEN {{ cmsql.matches_label(label, label_number, labels) }} THEN {{ label_class }}
        {%- endfor %}
      END
{%- endmacro %}

{# A label that is not named is negative if negative is omitted, and otherwise missing. #}
{% macro classify_unnamed_label(classes) -%}
  {{ cmsql.select_branch(cmsql.is_omitted(classes.negative), 0, 2) }}
{%- endmacro %}

{% macro is_missing_label(label, label_number) -%}
  {{ label }} IS NULL OR {{ cmsql.is_nan(label_number) }}
{%- endmacro %}

{% macro matches_label(label, label_number, labels) -%}
        CASE WHEN {{ label_number }} IS NULL THEN {{ cmsql.is_named(cmsql.cast_text(label), labels) }}
          ELSE {{ cmsql.is_named(label_number, labels, cmsql.parse_label_number('{}')) }}
        END
{%- endmacro %}

{# The value of text such as 1, 0.5 or true, or NULL. #}
{% macro parse_label_number(text) -%}
  CASE LOWER({{ text }}){% for word, number in cmsql.get_boolean_words().items() %} WHEN '{{ word }}' THEN {{ number }}{% endfor %} ELSE {{ cmsql.try_parse_double(text) }} END
{%- endmacro %}

{# The label as text if label_class is NULL, and otherwise NULL. #}
{% macro show_unclassified_label(label, label_class) -%}
  CASE WHEN {{ label_class }} IS NULL THEN {{ cmsql.cast_text(label) }} END
{%- endmacro %}

{# The same, with one text for equal numbers, such as 0.0 and -0.0. #}
{% macro show_unnamed_label(label, label_number, label_class) -%}
  CASE WHEN {{ label_class }} IS NULL THEN CASE WHEN {{ label_number }} = 0 THEN '0' ELSE {{ cmsql.cast_text(label) }} END END
{%- endmacro %}

{# The text if it equals a named label but for letter case and outer spaces, and otherwise NULL. #}
{% macro show_near_match(text, classes) -%}
  {%- set normalized = cmsql.convert_to_lower_case('TRIM({})') -%}
  CASE WHEN {{ cmsql.is_named(normalized | replace('{}', text), cmsql.list_named_labels(classes), normalized) }} THEN {{ text }} END
{%- endmacro %}
