{# Calendar periods as segment keys. unit is day, week, month or quarter, and a week starts on Monday. #}

{% macro compute_period(time, unit, timezone) -%}
  {%- set day = cmsql.cast_local_date(time, cmsql.quote_string(timezone)) -%}
  {{ day if unit == 'day' else cmsql.truncate_date(day, unit) }}
{%- endmacro %}

{#
  Keeps the rows from the date since on, and those with no time. The first condition lets the engine
  prune by the bare column, so earliest must precede since by more than any time zone's offset.
#}
{% macro filter_since(time, timezone, since, earliest) -%}
  ({{ time }} >= {{ cmsql.render_date(earliest) }} OR {{ time }} IS NULL)
      AND COALESCE({{ cmsql.compute_period(time, 'day', timezone) }} >= CAST('{{ since }}' AS DATE), TRUE)
{%- endmacro %}
