{#
  Evenly spaced thresholds. Arithmetic finds the nearest one, and an exact comparison with it gives
  the bucket, so a rounding error cannot move a score across a threshold.

  start and step are integers, in millionths. The thresholds have the indexes 0 to last_index.
#}
{% macro bucketize_by_uniform_grid(relation, start, step, last_index, is_float32) %}
  {%- set nearest_threshold = cmsql.cast_threshold(cmsql.compute_grid_threshold('nearest_index', start, step), is_float32) %}
  SELECT
    *,
    nearest_index + {{ cmsql.cast_indicator('row_score >= ' ~ nearest_threshold) }} AS bucket
  FROM (
    SELECT
      *,
      CASE
        WHEN row_score >= {{ cmsql.compute_grid_threshold(last_index, start, step) }} THEN {{ last_index }}
        WHEN row_score > {{ cmsql.compute_grid_threshold(0, start, step) }}
          THEN FLOOR(row_score * ({{ cmsql.cast_double(1000000) }} / {{ step }}) + (0.5 - {{ cmsql.cast_double(start) }} / {{ step }}))
        ELSE 0
      END AS nearest_index
    FROM {{ relation }}
  ) AS estimated
{% endmacro %}

{% macro compute_grid_threshold(index, start, step) -%}
  (({{ cmsql.cast_double(index) }} * {{ step }} + {{ start }}) / 1000000)
{%- endmacro %}

{#
  The start and step that reproduce the thresholds exactly, or none. The step must be at least a
  millionth of every threshold, so that it exceeds the error of rounding to float32.
#}
{% macro detect_uniform_grid(thresholds) %}
  {% if thresholds[0] < -1e9 or thresholds[-1] > 1e9 %} {{ return(none) }} {% endif %}
  {% set start = (thresholds[0] * 1000000) | round | int %}
  {% set step = (thresholds[1] * 1000000) | round | int - start %}
  {% for threshold in thresholds %}
    {% if threshold != (start + loop.index0 * step) / 1000000 or threshold | abs > step %} {{ return(none) }} {% endif %}
  {% endfor %}
  {{ return({'start': start, 'step': step}) }}
{% endmacro %}
