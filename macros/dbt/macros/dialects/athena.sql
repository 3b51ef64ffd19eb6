{# Athena runs Trino's SQL, but dbt has no fallback from one adapter to the other. #}
{% macro athena__get_capabilities() %} {{ return(cmsql.trino__get_capabilities()) }} {% endmacro %}
{% macro athena__is_numeric(value) -%} {{ cmsql.trino__is_numeric(value) }} {%- endmacro %}
{% macro athena__is_float32(score, score_type) -%} {{ cmsql.trino__is_float32(score, score_type) }} {%- endmacro %}
{% macro athena__render_infinity() -%} {{ cmsql.trino__render_infinity() }} {%- endmacro %}
{% macro athena__is_nan(value) -%} {{ cmsql.trino__is_nan(value) }} {%- endmacro %}
{% macro athena__null_if_nan(value) -%} {{ cmsql.trino__null_if_nan(value) }} {%- endmacro %}
{% macro athena__parse_double_array(comma_separated) -%} {{ cmsql.trino__parse_double_array(comma_separated) }} {%- endmacro %}
{% macro athena__round_array_to_float32(array) -%} {{ cmsql.trino__round_array_to_float32(array) }} {%- endmacro %}
{% macro athena__search_array(score, thresholds, is_float32) -%} {{ cmsql.trino__search_array(score, thresholds, is_float32) }} {%- endmacro %}
{% macro athena__unnest_thresholds(threshold_array, threshold_count) -%} {{ cmsql.trino__unnest_thresholds(threshold_array, threshold_count) }} {%- endmacro %}
{% macro athena__render_date(day) -%} {{ cmsql.trino__render_date(day) }} {%- endmacro %}
{% macro athena__cast_local_date(time, timezone) -%} {{ cmsql.trino__cast_local_date(time, timezone) }} {%- endmacro %}
