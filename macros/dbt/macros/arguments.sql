{#
  Validates the arguments of the public macros, and builds the request that the pipelines take.
  The Python package validates its own arguments, and builds the same request:

    source, where                    SQL for FROM and WHERE; where may be none
    label, score                     SQL over the source
    weight, threshold_column         SQL over the source, or none; is_weighted says which for weight
    by, key_expressions              each segment key's name in the result, and its SQL
    classes                          positive, negative and missing: each a list of text, or none
    totals                           'rollup', 'cube', 'margins' or none
    thresholds                       an ascending list of numbers, 'all' or 'per_row'
    has_default_threshold            whether the caller gave no threshold
    z_score                          a number, or none for no intervals
    columns, integer_columns         the result's columns after by, and those that are integers
    score_type                       the result of probe_score_type, or none
#}
{% macro parse_request(operation, source, label, score, by, weight, positive, negative, missing, totals, where) %}
  {% do cmsql.require_sql({'label': label, 'score': score}, {'weight': weight, 'where': where}) %}
  {% set by = cmsql.parse_names(by, 'by') %}
  {% set max_key_count = cmsql.get_limits().max_totals_keys %}
  {% do cmsql.require(totals in [none, 'rollup', 'cube', 'margins'], 'INVALID_TOTALS', [totals]) %}
  {% do cmsql.require(not totals or by | length <= max_key_count, 'TOO_MANY_TOTALS_KEYS', [max_key_count]) %}
  {% set key_expressions = [] %}
  {% for name in by %}
    {% do key_expressions.append('cm_source.' ~ cmsql.quote_identifier(name)) %}
  {% endfor %}
  {{ return({
    'source': '(SELECT * FROM ' ~ source ~ ') AS cm_source',
    'where': cmsql.parenthesize(where or none),
    'label': cmsql.parenthesize(label),
    'score': cmsql.parenthesize(score),
    'weight': cmsql.parenthesize(weight),
    'is_weighted': weight is not none,
    'threshold_column': none,
    'by': by,
    'key_expressions': key_expressions,
    'classes': cmsql.parse_classes(positive, negative, missing),
    'totals': totals,
    'z_score': none,
    'columns': (['grouped_by'] if totals else []) + cmsql.get_fixed_columns()[operation],
    'integer_columns': cmsql.get_integer_columns()['unweighted' if weight is none else 'weighted'],
    'score_type': none,
  }) }}
{% endmacro %}

{% macro add_thresholds(request, thresholds, threshold_column) %}
  {% do cmsql.require(thresholds is none or threshold_column is none, 'CONFLICTING_THRESHOLDS') %}
  {% do cmsql.require_sql({}, {'threshold_column': threshold_column}) %}
  {% do request.update({
    'has_default_threshold': thresholds is none and threshold_column is none,
    'threshold_column': cmsql.parenthesize(threshold_column),
    'thresholds': cmsql.parse_thresholds(thresholds) if threshold_column is none else 'per_row',
  }) %}
{% endmacro %}

{% macro add_measures(request, measures, confidence) %}
  {% do cmsql.require(confidence is none or not request.is_weighted, 'WEIGHTED_CONFIDENCE') %}
  {% for name in cmsql.parse_measures(measures) %}
    {% do request.columns.extend([name] if confidence is none else cmsql.get_measure_columns()[name]) %}
  {% endfor %}
  {% do request.update({'z_score': none if confidence is none else cmsql.compute_z_score(confidence)}) %}
{% endmacro %}

{% macro validate_key_names(request) %}
  {% for name in request.by %}
    {% set used_names = (request.columns + request.by[:loop.index0]) | map('lower') | list %}
    {% do cmsql.require(name | lower not in used_names, 'DUPLICATE_KEY', [name]) %}
  {% endfor %}
{% endmacro %}

{% macro parse_classes(positive, negative, missing) %}
  {% do cmsql.require(positive is not none or negative is none, 'NEGATIVE_WITHOUT_POSITIVE') %}
  {% set is_binary = positive is none and missing is not none %}
  {% set classes = {
    'positive': cmsql.parse_labels(cmsql.get_defaults().positive if is_binary else positive, 'positive'),
    'negative': cmsql.parse_labels(cmsql.get_defaults().negative if is_binary else negative, 'negative'),
    'missing': cmsql.parse_labels(missing, 'missing'),
  } %}
  {% for first, second in [('positive', 'negative'), ('positive', 'missing'), ('negative', 'missing')] %}
    {% for label in classes[first] or [] %}
      {% do cmsql.require(label not in (classes[second] or []), 'EQUAL_CLASSES', [label]) %}
    {% endfor %}
  {% endfor %}
  {{ return(classes) }}
{% endmacro %}

{% macro parse_labels(labels, name) %}
  {% if labels is none %} {{ return(none) }} {% endif %}
  {% set texts = [] %}
  {% for label in cmsql.wrap_scalar(labels) %}
    {% do cmsql.require_type(label is string or label is number or label is boolean, label, name, 'a label or a list of them') %}
    {% do texts.append(label | string | lower if label is boolean else label | string) %}
  {% endfor %}
  {% do cmsql.require(texts or name == 'missing', 'EMPTY_CLASS', [name]) %}
  {{ return(texts) }}
{% endmacro %}

{% macro parse_names(names, name) %}
  {% set items = [] if names is none else cmsql.wrap_scalar(names) %}
  {% for item in items %} {% do cmsql.require_type(item is string, item, name, 'a name or a list of them') %} {% endfor %}
  {{ return(items) }}
{% endmacro %}

{% macro wrap_scalar(value) %}
  {{ return(value | list if value is iterable and value is not string and value is not mapping else [value]) }}
{% endmacro %}

{% macro parse_thresholds(thresholds) %}
  {% if thresholds is none %} {{ return([cmsql.get_defaults().threshold]) }} {% endif %}
  {% if thresholds == 'all' %} {{ return('all') }} {% endif %}
  {% set numbers = [] %}
  {% for threshold in cmsql.wrap_scalar(thresholds) %}
    {% do numbers.append(threshold + 0.0 if cmsql.is_finite_number(threshold) else none) %}
  {% endfor %}
  {% do cmsql.require(numbers and none not in numbers, 'INVALID_THRESHOLDS', [(thresholds | string)[:100]]) %}
  {% set distinct = numbers | unique | sort %}
  {% set max_count = cmsql.get_limits().max_thresholds %}
  {% do cmsql.require(distinct | length <= max_count, 'TOO_MANY_THRESHOLDS', [max_count]) %}
  {{ return(distinct | list) }}
{% endmacro %}

{% macro parse_measures(measures) %}
  {% set names = cmsql.parse_names(cmsql.get_defaults().measures if measures is none else measures, 'measures') %}
  {% set known_names = cmsql.get_measure_columns() %}
  {% for name in names if name not in known_names %}
    {% do cmsql.require(false, 'UNKNOWN_MEASURE', [name, known_names | join(', ')]) %}
  {% endfor %}
  {{ return(names | unique | list) }}
{% endmacro %}

{# The measures whose columns occur as words in a user's SQL, unless they are by columns. #}
{% macro list_referenced_measures(sql, by, confidence) %}
  {% set key_names = by | map('lower') | list %}
  {% set names = [] %}
  {% for word in modules.re.findall('[a-z0-9_]+', sql | lower) if word not in key_names %}
    {% for name, columns in cmsql.get_measure_columns().items() if word in columns %}
      {% do cmsql.require(word == name or confidence is not none, 'CONFIDENCE_REQUIRED', [word]) %}
      {% do names.append(name) %}
    {% endfor %}
  {% endfor %}
  {{ return(names) }}
{% endmacro %}

{# The standard normal quantile for a two-sided confidence, by Newton's method on its series. #}
{% macro compute_z_score(confidence) %}
  {% set max_confidence = cmsql.get_limits().max_confidence %}
  {% do cmsql.require(
    confidence is number and confidence > 0 and confidence <= max_confidence, 'INVALID_CONFIDENCE', [max_confidence, confidence]
  ) %}
  {% set e, pi = 2.718281828459045, 3.141592653589793 %}
  {% set state = namespace(z=0.0) %}
  {% for _ in range(40) %}
    {% set terms = [state.z] %}
    {% for odd in range(3, 240, 2) %} {% do terms.append(terms[-1] * state.z ** 2 / odd) %} {% endfor %}
    {% set state.z = state.z + (pi / 2) ** 0.5 * confidence * e ** (state.z ** 2 / 2) - terms | sum %}
  {% endfor %}
  {{ return(state.z) }}
{% endmacro %}

{% macro is_finite_number(value) %}
  {{ return(value is number and value - value == 0) }}
{% endmacro %}

{# Each value is SQL as a string, or a constant weight or threshold. Those of optional may be none. #}
{% macro require_sql(required, optional) %}
  {% for name, value in required.items() | list + optional.items() | list %}
    {% set is_sql = value is string or (value is number and value is not boolean and name in ['weight', 'threshold_column']) %}
    {% do cmsql.require_type(is_sql or (value is none and name in optional), value, name, 'SQL as a string') %}
  {% endfor %}
{% endmacro %}

{% macro require_type(is_valid, value, name, description) %}
  {% set type_name = 'none' if value is none else 'mapping' if value is mapping else 'boolean' if value is boolean
    else 'number' if value is number else 'list' if value is iterable else 'object' %}
  {% do cmsql.require(is_valid, 'INVALID_TYPE', [name, description, type_name]) %}
{% endmacro %}

{# Stops the compilation with the named message, unless is_valid. #}
{% macro require(is_valid, message_name, values=[]) %}
  {% if not is_valid %}
    {% do exceptions.raise_compiler_error('cmsql: ' ~ cmsql.get_messages()[message_name].format(*values)) %}
  {% endif %}
{% endmacro %}
