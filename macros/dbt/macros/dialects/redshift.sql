{# dbt falls back to postgres.sql for Redshift, and so does the Python package. #}
{% macro redshift__get_capabilities() %}
  {{ return(cmsql.build_capabilities({'supports_arrays': false, 'search_algorithm': 'case_tree', 'escapes_with_backslash': true})) }}
{% endmacro %}

{# Redshift has no function for a value's type, and no cast from boolean to text. SUPER provides both. #}
{% macro redshift__cast_text(value) -%}
  CASE WHEN JSON_TYPEOF(CAST({{ value }} AS SUPER)) = 'string' THEN CAST(CAST({{ value }} AS SUPER) AS VARCHAR(MAX)) WHEN {{ value }} IS NOT NULL THEN JSON_SERIALIZE(CAST({{ value }} AS SUPER)) END
{%- endmacro %}

{% macro redshift__is_numeric(value) -%} JSON_TYPEOF(CAST({{ value }} AS SUPER)) IN ('boolean', 'number') {%- endmacro %}

{% macro redshift__is_boolean(value) -%} JSON_TYPEOF(CAST({{ value }} AS SUPER)) = 'boolean' {%- endmacro %}

{# A column that is only a literal has no type there, so it cannot be grouped or compared. #}
{% macro redshift__render_text(literal) -%} CAST({{ literal }} AS VARCHAR) {%- endmacro %}

{# Only float32 rounds this odd integer. A sum makes a boolean an integer, but real + 0 is a double. #}
{% macro redshift__is_float32(score, score_type) -%}
  {{ cmsql.cast_double('CASE WHEN ' ~ score ~ ' IS NULL THEN ' ~ score ~ ' + ' ~ score ~ ' ELSE 16777217 END') }} = 16777216
{%- endmacro %}

{% macro redshift__cast_score(score, score_type) -%} {{ cmsql.cast_double(score ~ ' + 0') }} {%- endmacro %}

{# The CASE is inside the cast, since Redshift may evaluate a branch for rows that it excludes. #}
{% macro redshift__try_parse_double(text) -%}
  CAST(CASE WHEN {{ text }} ~ '^([-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?|NaN|-?Infinity)$' THEN {{ text }} END AS DOUBLE PRECISION)
{%- endmacro %}

{% macro redshift__round_to_float32(value) -%} {{ cmsql.default__round_to_float32(value) }} {%- endmacro %}

{% macro redshift__cast_local_date(time, timezone) -%}
      CASE WHEN CAST({{ time }} AS VARCHAR) SIMILAR TO '%:%[-+]%'
        THEN CAST(CAST({{ time }} AS TIMESTAMPTZ) AT TIME ZONE {{ timezone }} AS DATE)
        ELSE CAST({{ time }} AS DATE)
      END
{%- endmacro %}
