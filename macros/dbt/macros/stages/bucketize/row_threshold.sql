{# The bucket is 1 if the score meets row_threshold, 0 if not, and -1 if row_threshold is missing. #}
{% macro bucketize_by_row_threshold(relation, is_float32) %}
  SELECT
    *,
    CASE WHEN row_score IS NOT NULL
      THEN COALESCE({{ cmsql.cast_indicator('row_score >= ' ~ cmsql.cast_threshold('row_threshold', is_float32)) }}, -1)
    END AS bucket
  FROM {{ relation }}
{% endmacro %}

{% macro check_row_thresholds() -%}
  {{ cmsql.find_threshold_error('bucket = -1') }}
{%- endmacro %}

{% macro summarize_row_thresholds() %}
  {{ return({'min_threshold': 'MIN(row_threshold)', 'max_threshold': 'MAX(row_threshold)'}) }}
{% endmacro %}

{# An aggregate over those summaries: the threshold of a segment's scored rows, or NULL if it varies. #}
{% macro find_common_threshold() -%}
  CASE WHEN MIN(CASE WHEN row_class < 3 THEN min_threshold END) = MAX(CASE WHEN row_class < 3 THEN max_threshold END)
      THEN MIN(CASE WHEN row_class < 3 THEN min_threshold END)
    END
{%- endmacro %}
