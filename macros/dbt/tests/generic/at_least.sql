{# Fails for each segment whose measure is below floor or undefined, and for a model with no rows. #}
{% test at_least(model, label, score, measure, floor, by=[], threshold=none, weight=none, positive=none, negative=none, missing=none) %}
  {%- if not cmsql.is_finite_number(floor) -%}
    {%- do exceptions.raise_compiler_error('cmsql: floor must be a number, but is ' ~ floor) -%}
  {%- endif -%}
  {%- set by = cmsql.parse_names(by, 'by') -%}
  {%- set value = cmsql.quote_identifier(measure) -%}
  SELECT * FROM ({{ cmsql.evaluate(
    model, label, score, by=by, weight=weight, positive=positive, negative=negative, missing=missing, measures=[measure], totals='rollup',
    thresholds=none if threshold is string or threshold is none else [threshold], threshold_column=threshold if threshold is string else none
  ) }}) AS measured
  WHERE CASE
    WHEN grouped_by = {{ cmsql.quote_string(by | join(',')) }} THEN {{ value }} IS NULL OR {{ value }} < {{ cmsql.render_double(floor) }}
    ELSE n + missing_label + missing_score = 0
  END
{% endtest %}
