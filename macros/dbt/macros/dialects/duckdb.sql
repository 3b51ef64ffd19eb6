{% macro duckdb__get_capabilities() %}
  {{ return(cmsql.build_capabilities({
    'search_algorithm': 'lookup_table', 'ranks_in_arrays': true, 'spills_nested_groupings': false, 'is_distributed': false
  })) }}
{% endmacro %}

{% macro duckdb__is_numeric(value) -%}
  regexp_full_match(typeof({{ value }}), 'BOOLEAN|U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL.*[)]|.NULL.')
{%- endmacro %}

{% macro duckdb__is_float32(score, score_type) -%} typeof({{ score }}) = 'FLOAT' {%- endmacro %}

{# A decimal of 16 or more digits is not always cast to the nearest double, but its text is. #}
{% macro duckdb__cast_score(score, score_type) -%}
      CASE
        WHEN regexp_matches(typeof({{ score }}), '^DECIMAL.(1[6-9]|[23][0-9])') THEN CAST(CAST({{ score }} AS VARCHAR) AS DOUBLE)
        ELSE CAST({{ score }} AS DOUBLE)
      END
{%- endmacro %}

{% macro duckdb__require_numeric_score(score, score_type, value) -%}
  {%- set message = cmsql.render_message('NON_NUMERIC_COLUMN', ["'score'", 'typeof(' ~ score ~ ')']) -%}
  CASE WHEN {{ cmsql.is_numeric(score) }} THEN {{ value }} ELSE error({{ cmsql.delimit_message(message) }}) END
{%- endmacro %}

{% macro duckdb__require_condition(subject_to) -%}
  {%- set message = cmsql.render_message('NON_BOOLEAN_CONDITION', ["'subject_to'", 'typeof(' ~ subject_to ~ ')']) -%}
  CASE WHEN {{ cmsql.is_boolean(subject_to) }} THEN CAST({{ subject_to }} AS BOOLEAN) ELSE error({{ cmsql.delimit_message(message) }}) END
{%- endmacro %}

{# A float32 label of 0.1 must equal the argument 0.1, so it is cast through text. #}
{% macro duckdb__cast_label_number(label) -%}
        CASE
          WHEN {{ cmsql.is_float32(label) }} THEN CAST(CAST({{ label }} AS VARCHAR) AS DOUBLE)
          WHEN {{ cmsql.is_numeric(label) }} THEN CAST({{ label }} AS DOUBLE)
        END
{%- endmacro %}

{# isnan and comparisons are optimized away by Parquet statistics, which may omit NaN. #}
{% macro duckdb__is_nan(value) -%} (NOT isfinite({{ value }}) AND NOT isinf({{ value }})) {%- endmacro %}

{% macro duckdb__null_if_nan(value) -%} CASE WHEN isfinite({{ value }}) OR isinf({{ value }}) THEN {{ value }} END {%- endmacro %}

{% macro duckdb__round_to_float32(value) -%}
  COALESCE(CAST(TRY_CAST({{ value }} AS FLOAT) AS DOUBLE), {{ value }} * {{ cmsql.render_infinity() }})
{%- endmacro %}

{% macro duckdb__raise_error(message) -%} error({{ message }}) {%- endmacro %}

{% macro duckdb__parse_double_array(comma_separated) -%} CAST(string_split({{ comma_separated }}, ',') AS DOUBLE[]) {%- endmacro %}

{% macro duckdb__round_array_to_float32(array) -%}
  list_transform({{ array }}, lambda element: {{ cmsql.round_to_float32('element') }})
{%- endmacro %}

{% macro duckdb__search_array(score, thresholds, is_float32) -%}
  CASE WHEN {{ score }} IS NOT NULL THEN {{ cmsql.bisect_list(score, '>=', thresholds) }} END
{%- endmacro %}

{# The number of elements of an ascending list for which "value comparison element" is true. #}
{% macro bisect_list(value, comparison, list, steps=none) -%}
  list_reduce({{ steps or '[' ~ cmsql.list_search_steps() ~ ']' }}, lambda matched, step: CASE WHEN {{ value }} {{ comparison }} {{ list }}[matched + step] THEN matched + step ELSE matched END, 0)
{%- endmacro %}

{% macro duckdb__unnest_thresholds(threshold_array, threshold_count) %}
  SELECT generate_subscripts(thresholds, 1) AS threshold_index, UNNEST(thresholds) AS threshold
  FROM {{ threshold_array }}
{% endmacro %}

{# A grouping that reads a union cannot spill to disk, so an outer join adds the row for empty input. #}
{% macro duckdb__expand_grouping_sets(relation, grouping_sets, masked_keys, summary_columns) %}
  SELECT
    grouping_set, bucket, row_class, row_count, weighted_count
    {%- for column in masked_keys + summary_columns %},
    {{ column }}
    {%- endfor %}
  FROM {{ relation }}
  RIGHT JOIN ({{ grouping_sets }}) AS grouping_sets ON TRUE
  WHERE row_class IS NOT NULL OR grouping_set NOT LIKE '%k%'
{% endmacro %}

{# The binary numbers with key_count digits, so that the text does not depend on the number of keys. #}
{% macro duckdb__list_all_grouping_sets(key_count) -%}
  SELECT translate(substring(bin(range), 2), '01', 'kt') AS grouping_set FROM range(1 << {{ key_count }}, 2 << {{ key_count }})
{%- endmacro %}

{# UTC has its own branch, which is faster and needs no time zone extension. #}
{% macro duckdb__cast_local_date(time, timezone) -%}
      CAST(CASE
        WHEN typeof({{ time }}) <> 'TIMESTAMP WITH TIME ZONE' THEN CAST({{ time }} AS DATE)
        WHEN {{ timezone }} = 'UTC' THEN CAST(make_timestamp(epoch_us(CAST({{ time }} AS TIMESTAMPTZ))) AS DATE)
        ELSE CAST(timezone({{ timezone }}, CAST({{ time }} AS TIMESTAMPTZ)) AS DATE)
      END AS DATE)
{%- endmacro %}
