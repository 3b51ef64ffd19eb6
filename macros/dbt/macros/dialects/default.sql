{#
  Everything in which dialects differ, each with the default that most engines accept. The file of
  a dialect overrides some as <dialect>__<macro>. Arguments and results are SQL terms, which need no
  parentheses around them.
#}

{% macro get_capabilities() %} {{ return(adapter.dispatch('get_capabilities', 'cmsql')()) }} {% endmacro %}
{% macro default__get_capabilities() %}
  {% do cmsql.require(false, 'UNKNOWN_DIALECT', [target.type, cmsql.get_dialects().names | join(', ')]) %}
{% endmacro %}

{#
  supports_arrays          parse_double_array and unnest_thresholds are implemented
  search_algorithm         for irregular thresholds: binary_search, lookup_table or case_tree
  prefers_search           the search is faster than arithmetic, even on a uniform grid
  max_bounded_bucket       the stage bound_buckets helps up to this many thresholds
  ranks_in_arrays          an unweighted AUC is faster in sorted arrays than in windows
  spills_nested_groupings  a grouping can spill to disk while it reads another large one
  is_distributed           a window with no partition gathers its rows on one node
  probes_score_type        cast_score is faster if the score's type is known
  escapes_with_backslash   a backslash starts an escape sequence in a string
  folds_to_upper_case      an unquoted name means its upper-case form
#}
{% macro build_capabilities(overrides) %}
  {% set capabilities = {
    'supports_arrays': true,
    'search_algorithm': 'binary_search',
    'prefers_search': false,
    'max_bounded_bucket': 0,
    'ranks_in_arrays': false,
    'spills_nested_groupings': true,
    'is_distributed': true,
    'probes_score_type': false,
    'escapes_with_backslash': false,
    'folds_to_upper_case': false,
  } %}
  {% do capabilities.update(overrides) %}
  {{ return(capabilities) }}
{% endmacro %}

{# The default of a macro that has no portable SQL. #}
{% macro require_override(name) %}
  {% do exceptions.raise_compiler_error('cmsql: the adapter ' ~ target.type ~ ' needs the macro ' ~ target.type ~ '__' ~ name ~ '.') %}
{% endmacro %}


{# ---- Types ---- #}

{% macro cast_text(value) -%} {{ adapter.dispatch('cast_text', 'cmsql')(value) }} {%- endmacro %}
{% macro default__cast_text(value) -%} CAST({{ value }} AS VARCHAR) {%- endmacro %}

{# A string literal with the type of text. #}
{% macro render_text(literal) -%} {{ adapter.dispatch('render_text', 'cmsql')(literal) }} {%- endmacro %}
{% macro default__render_text(literal) -%} {{ literal }} {%- endmacro %}

{% macro convert_to_lower_case(text) -%} {{ adapter.dispatch('convert_to_lower_case', 'cmsql')(text) }} {%- endmacro %}
{% macro default__convert_to_lower_case(text) -%} LOWER({{ text }}) {%- endmacro %}

{% macro cast_double(value) -%} {{ adapter.dispatch('cast_double', 'cmsql')(value) }} {%- endmacro %}
{% macro default__cast_double(value) -%} CAST({{ value }} AS DOUBLE) {%- endmacro %}

{% macro cast_bigint(value) -%} {{ adapter.dispatch('cast_bigint', 'cmsql')(value) }} {%- endmacro %}
{% macro default__cast_bigint(value) -%} CAST({{ value }} AS BIGINT) {%- endmacro %}

{# 1 if the condition is true, 0 if it is false, and NULL if it is NULL. #}
{% macro cast_indicator(condition) -%} {{ adapter.dispatch('cast_indicator', 'cmsql')(condition) }} {%- endmacro %}
{% macro default__cast_indicator(condition) -%} CAST({{ condition }} AS INTEGER) {%- endmacro %}

{# A number or boolean as a double. score_type is the result of get_type_name, if it is known. #}
{% macro cast_score(score, score_type=none) -%} {{ adapter.dispatch('cast_score', 'cmsql')(score, score_type) }} {%- endmacro %}
{% macro default__cast_score(score, score_type) -%} {{ cmsql.cast_double(score) }} {%- endmacro %}

{# A numeric or boolean label as a double, and NULL for a label of any other type. #}
{% macro cast_label_number(label) -%} {{ adapter.dispatch('cast_label_number', 'cmsql')(label) }} {%- endmacro %}
{% macro default__cast_label_number(label) -%}
        CASE WHEN {{ cmsql.is_numeric(label) }}
          THEN {{ cmsql.parse_label_number(cmsql.cast_text(label)) }}
        END
{%- endmacro %}

{# A value of any type, in a form that PARTITION BY accepts. #}
{% macro cast_partition_key(key) -%} {{ adapter.dispatch('cast_partition_key', 'cmsql')(key) }} {%- endmacro %}
{% macro default__cast_partition_key(key) -%} {{ key }} {%- endmacro %}

{# Whether the type of the value is numeric or boolean. #}
{% macro is_numeric(value) -%} {{ adapter.dispatch('is_numeric', 'cmsql')(value) }} {%- endmacro %}
{% macro default__is_numeric(value) -%} {{ cmsql.require_override('is_numeric') }} {%- endmacro %}

{% macro is_boolean(value) -%} {{ adapter.dispatch('is_boolean', 'cmsql')(value) }} {%- endmacro %}
{% macro default__is_boolean(value) -%} LOWER(typeof({{ value }})) IN ('boolean', 'bool') {%- endmacro %}

{# Whether the type of the score is float32. The default suits an engine with no such type. #}
{% macro is_float32(score, score_type=none) -%} {{ adapter.dispatch('is_float32', 'cmsql')(score, score_type) }} {%- endmacro %}
{% macro default__is_float32(score, score_type) -%} FALSE {%- endmacro %}

{# Needed only with the capability probes_score_type. #}
{% macro get_type_name(value) -%} {{ adapter.dispatch('get_type_name', 'cmsql')(value) }} {%- endmacro %}
{% macro default__get_type_name(value) -%} {{ cmsql.require_override('get_type_name') }} {%- endmacro %}


{# ---- Doubles ---- #}

{# The double nearest to a valid decimal string. #}
{% macro parse_double(text) -%} {{ adapter.dispatch('parse_double', 'cmsql')(text) }} {%- endmacro %}
{% macro default__parse_double(text) -%} {{ cmsql.cast_double(text) }} {%- endmacro %}

{# A string as a double, or NULL if it is not a number. #}
{% macro try_parse_double(text) -%} {{ adapter.dispatch('try_parse_double', 'cmsql')(text) }} {%- endmacro %}
{% macro default__try_parse_double(text) -%} TRY_CAST({{ text }} AS DOUBLE) {%- endmacro %}

{% macro render_infinity() -%} {{ adapter.dispatch('render_infinity', 'cmsql')() }} {%- endmacro %}
{% macro default__render_infinity() -%} {{ cmsql.cast_double("'Infinity'") }} {%- endmacro %}

{% macro is_nan(value) -%} {{ adapter.dispatch('is_nan', 'cmsql')(value) }} {%- endmacro %}
{% macro default__is_nan(value) -%} {{ value }} = {{ cmsql.cast_double("'NaN'") }} {%- endmacro %}

{% macro null_if_nan(value) -%} {{ adapter.dispatch('null_if_nan', 'cmsql')(value) }} {%- endmacro %}
{% macro default__null_if_nan(value) -%} NULLIF({{ value }}, {{ cmsql.cast_double("'NaN'") }}) {%- endmacro %}

{# A double, rounded to the nearest float32. #}
{% macro round_to_float32(value) -%} {{ adapter.dispatch('round_to_float32', 'cmsql')(value) }} {%- endmacro %}
{% macro default__round_to_float32(value) -%} {{ cmsql.cast_double('CAST(' ~ value ~ ' AS REAL)') }} {%- endmacro %}


{# ---- Arrays. With supports_arrays, a dialect also implements unnest_thresholds. ---- #}

{% macro parse_double_array(comma_separated) -%} {{ adapter.dispatch('parse_double_array', 'cmsql')(comma_separated) }} {%- endmacro %}
{% macro default__parse_double_array(comma_separated) -%} {{ cmsql.require_override('parse_double_array') }} {%- endmacro %}

{# The default suits an engine with no float32. #}
{% macro round_array_to_float32(array) -%} {{ adapter.dispatch('round_array_to_float32', 'cmsql')(array) }} {%- endmacro %}
{% macro default__round_array_to_float32(array) -%} {{ array }} {%- endmacro %}

{# The number of ascending thresholds that are <= the score. Rounded to float32, they may repeat or be infinite. #}
{% macro search_array(score, thresholds, is_float32) -%} {{ adapter.dispatch('search_array', 'cmsql')(score, thresholds, is_float32) }} {%- endmacro %}
{% macro default__search_array(score, thresholds, is_float32) -%} {{ cmsql.require_override('search_array') }} {%- endmacro %}


{# ---- Errors ---- #}

{# The default is a cast that fails, so that the engine's error quotes the message. #}
{% macro raise_error(message) -%} {{ adapter.dispatch('raise_error', 'cmsql')(message) }} {%- endmacro %}
{% macro default__raise_error(message) -%} {{ cmsql.cast_bigint(message) }} {%- endmacro %}

{# The number value if the message is NULL, and otherwise an error. #}
{% macro raise_if(message, value) -%} {{ adapter.dispatch('raise_if', 'cmsql')(message, value) }} {%- endmacro %}
{% macro default__raise_if(message, value) -%}
    CASE WHEN {{ message }} IS NULL
      THEN {{ value }}
      ELSE {{ cmsql.raise_error(cmsql.delimit_message(message)) }}
    END
{%- endmacro %}

{# value, or an error if the type of score is not numeric or boolean. #}
{% macro require_numeric_score(score, score_type, value) -%} {{ adapter.dispatch('require_numeric_score', 'cmsql')(score, score_type, value) }} {%- endmacro %}
{% macro default__require_numeric_score(score, score_type, value) -%}
  {#- The type is tested twice, since an engine may evaluate a constant in a branch that it does not take. -#}
  {%- set text = 'CASE WHEN NOT (' ~ cmsql.is_numeric(score) ~ ') THEN ' ~ cmsql.cast_text(score) ~ ' END' -%}
  {%- set error = cmsql.raise_if(cmsql.render_message('NON_NUMERIC_SCORE', [text]), 'CASE WHEN ' ~ score ~ ' IS NOT NULL THEN ' ~ cmsql.cast_double(0) ~ ' END') -%}
  {{ cmsql.select_branch(cmsql.is_numeric(score), value, error) }}
{%- endmacro %}

{# subject_to, or an error if it is not boolean. The default suits an engine that raises one itself. #}
{% macro require_condition(subject_to) -%} {{ adapter.dispatch('require_condition', 'cmsql')(subject_to) }} {%- endmacro %}
{% macro default__require_condition(subject_to) -%} {{ subject_to }} {%- endmacro %}


{# ---- Names and dates ---- #}

{% macro delimit_identifier(name) -%} {{ adapter.dispatch('delimit_identifier', 'cmsql')(name) }} {%- endmacro %}
{% macro default__delimit_identifier(name) -%} "{{ name | replace('"', '""') }}" {%- endmacro %}

{# The date of a time, in the time zone if the time has one. #}
{% macro cast_local_date(time, timezone) -%} {{ adapter.dispatch('cast_local_date', 'cmsql')(time, timezone) }} {%- endmacro %}
{% macro default__cast_local_date(time, timezone) -%} {{ cmsql.require_override('cast_local_date') }} {%- endmacro %}

{# The first day of the week, month or quarter. #}
{% macro truncate_date(day, unit) -%} {{ adapter.dispatch('truncate_date', 'cmsql')(day, unit) }} {%- endmacro %}
{% macro default__truncate_date(day, unit) -%} CAST(DATE_TRUNC('{{ unit }}', {{ day }}) AS DATE) {%- endmacro %}

{# A date that can be compared with a date or any timestamp. #}
{% macro render_date(day) -%} {{ adapter.dispatch('render_date', 'cmsql')(day) }} {%- endmacro %}
{% macro default__render_date(day) -%} '{{ day }}' {%- endmacro %}
