{#
  Each of these stages adds two columns to the histogram:

    label_class  0 for negative, 1 for positive, 2 for a missing label
    label_error  an error message, or NULL
#}

{# Labels that are boolean, or 0 and 1. #}
{% macro classify_binary_labels(relation) %}
  SELECT
    *,
    {{ cmsql.render_message('INVALID_LABEL', [cmsql.show_unclassified_label('row_label', 'label_class')]) }} AS label_error
  FROM (
    SELECT
      *,
      {{ cmsql.classify_binary_label('row_label', 'label_number') }} AS label_class
    FROM ({{ cmsql.add_label_number(relation) }}) AS parsed
  ) AS classified
{% endmacro %}

{# positive, negative and missing are all given, so any other label is an error. #}
{% macro classify_named_labels(relation, classes) %}
  SELECT
    *,
    named_class AS label_class,
    COALESCE(
      {{ cmsql.find_label_type_error('label_number IS NOT NULL', classes) }},
      {{ cmsql.render_message('NEAR_MATCH', [cmsql.show_near_match('unnamed_label', classes)]) }},
      {{ cmsql.render_message('UNNAMED_LABEL', ['unnamed_label']) }}
    ) AS label_error
  FROM ({{ cmsql.add_named_class(relation, classes) }}) AS classified
{% endmacro %}

{#
  negative or missing is omitted, so the labels that are not named have that class. That is checked
  over all segments: they must be one value to be negative, and both classes must occur for them to
  be missing.
#}
{% macro classify_and_infer_labels(relation, classes, infers_negative) %}
  SELECT
    *,
    COALESCE(named_class, {{ 0 if infers_negative else 2 }}) AS label_class,
    COALESCE(
      {{ cmsql.find_label_type_error('label_number IS NOT NULL', classes) }},
      CASE WHEN named_class IS NULL THEN COALESCE(
        {{ cmsql.render_message('NEAR_MATCH', ['near_match']) }},
        {%- if infers_negative %}
        {{ cmsql.find_third_label_error('min_unnamed_label', 'max_unnamed_label', classes) }}
        {%- else %}
        {{ cmsql.find_absent_class_error('has_positive = 0', 'positive', classes) }},
        {{ cmsql.find_absent_class_error('has_negative = 0', 'negative', classes) }}
        {%- endif %}
      ) END
    ) AS label_error
  FROM (
    SELECT
      *,
      {%- if not infers_negative %}
      MAX(CASE WHEN named_class = 1 THEN 1 ELSE 0 END) OVER () AS has_positive,
      MAX(CASE WHEN named_class = 0 THEN 1 ELSE 0 END) OVER () AS has_negative,
      {%- endif %}
      MIN(unnamed_label) OVER () AS min_unnamed_label,
      MAX(unnamed_label) OVER () AS max_unnamed_label,
      MAX({{ cmsql.show_near_match('unnamed_label', classes) }}) OVER () AS near_match
    FROM ({{ cmsql.add_named_class(relation, classes) }}) AS classified
  ) AS with_summaries
{% endmacro %}

{% macro find_absent_class_error(is_absent, role, classes) -%}
  {%- set labels = "min_unnamed_label || CASE WHEN min_unnamed_label = max_unnamed_label THEN '' ELSE '> and <' || max_unnamed_label END" -%}
  CASE WHEN {{ is_absent }} THEN {{ cmsql.render_message('ABSENT_CLASS', ["'" ~ role ~ "'", cmsql.join_labels(classes[role]), labels]) }} END
{%- endmacro %}

{# Adds named_class, and unnamed_label, which has the label as text where named_class is NULL. #}
{% macro add_named_class(relation, classes) %}
    SELECT
      *,
      {{ cmsql.show_unnamed_label('row_label', 'label_number', 'named_class') }} AS unnamed_label
    FROM (
      SELECT
        *,
        {{ cmsql.classify_named_label('row_label', 'label_number', classes) }} AS named_class
      FROM ({{ cmsql.add_label_number(relation) }}) AS parsed
    ) AS matched
  {% endmacro %}

{% macro add_label_number(relation) %}
      SELECT
        *,
        {{ cmsql.cast_label_number('row_label') }} AS label_number
      FROM {{ relation }}
    {% endmacro %}
