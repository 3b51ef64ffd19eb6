{#
  Thresholds from start by step, including stop if it is a whole number of steps away.
  Each is the double nearest to its decimal value.

    thresholds=cmsql.grid(0, 1, 0.01)
#}
{% macro grid(start, stop, step) %}
  {% set scale = 10 ** 9 %}
  {% set scaled = [] %}
  {% for number in [start, stop, step] %}
    {% do cmsql.require(cmsql.is_finite_number(number), 'INVALID_GRID') %}
    {% do scaled.append((number * scale) | round | int) %}
    {% if scaled[-1] / scale != number %}
      {% do exceptions.raise_compiler_error('cmsql: a grid takes at most nine decimal digits, but has ' ~ number ~ '. List the thresholds.') %}
    {% endif %}
  {% endfor %}
  {% set scaled_start, scaled_stop, scaled_step = scaled %}
  {% do cmsql.require(scaled_step > 0 and scaled_stop >= scaled_start, 'INVALID_GRID') %}
  {% set step_count = (scaled_stop - scaled_start) // scaled_step %}
  {% set max_count = cmsql.get_limits().max_thresholds %}
  {% do cmsql.require(step_count < max_count, 'TOO_MANY_THRESHOLDS', [max_count]) %}
  {# dbt limits a range to 100,000 items, so the first threshold is outside the loop. #}
  {% set thresholds = [scaled_start / scale] %}
  {% for index in range(1, step_count + 1) %}
    {% do thresholds.append((scaled_start + scaled_step * index) / scale) %}
  {% endfor %}
  {{ return(thresholds) }}
{% endmacro %}
