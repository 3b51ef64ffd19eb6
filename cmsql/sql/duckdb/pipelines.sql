{#- Selects the stages for a request, and chains them. These mirror the pipelines of the dbt package. -#}
{% from 'helpers.sql' import define, as_string, embed, join with context -%}

{% call define('cm__detect_uniform_grid', 'For evenly spaced thresholds, their start and step in millionths') %}(thresholds) AS
  CASE WHEN thresholds[1] >= -1e9 AND thresholds[-1] <= 1e9 THEN list_transform([{
    'start': CAST(thresholds[1] * 1000000 AS BIGINT),
    'step': CAST(thresholds[2] * 1000000 AS BIGINT) - CAST(thresholds[1] * 1000000 AS BIGINT),
    'last_index': len(thresholds) - 1
  }], lambda grid: CASE
    WHEN greatest(-thresholds[1], thresholds[-1]) <= grid['step'] AND thresholds = list_transform(
      range(len(thresholds)), lambda grid_index: {{ cmsql.compute_grid_threshold('grid_index', "grid['start']", "grid['step']") }}
    ) THEN grid
  END)[1] END
{% endcall %}
{% call define('cm__get_column_sql', 'The SQL of a result column over the last stage') %}(column_name) AS
  {%- set names = cmsql.get_measure_columns().values() | sum(start=[]) + auc_measures %}
  COALESCE([
    {%- for name in names %}
    '{{ cmsql.compute_value_column(name, '"cm:z"') }}',
    {%- endfor %}
  ][list_position({{ names }}, column_name)], 'r.' || column_name)
{% endcall %}
{% call define('cm__add_column_lists', 'Adds the keys and the columns that identify a segment, as text, to a request') %}(request) AS
  struct_insert(request,
    key_list := COALESCE({{ join("request['keys']") }}, ''),
    segment := {{ join("request['keys'] || CASE WHEN request['has_grouping_sets'] THEN ['grouping_set'] ELSE [] END") }})
{% endcall %}
{% call define('cm__compile_counts', 'The stages up to cm_counts') %}(
    request, bucketize, projected, summaries, summary_columns, error_message, groups_rows) AS
  concat(
    'cm_rows AS (', cm__project('"cm:source"',
      list_transform(request['key_names'], lambda key_name, key_index: '"cm:source".' || cm__quote(key_name, '"') || ' AS key_' || key_index)
      || [{{ as_string(cmsql.project_label_and_score('"cm:label"', '"cm:score"') | join(', ')) }},
        CASE WHEN request['is_weighted'] THEN {{ as_string(cmsql.project_weight('"cm:weight"')) }} END, projected]),
    '), cm_buckets AS (', bucketize,
    '), cm_histogram AS (', CASE
      WHEN NOT groups_rows THEN cm__convert_rows_to_groups('cm_buckets', request['is_weighted'])
      WHEN summaries IS NULL THEN cm__build_histogram('cm_buckets', request['key_list'], request['is_weighted'])
      ELSE cm__build_histogram_with_summaries('cm_buckets', request['key_list'], summaries, request['is_weighted'])
    END,
    '), cm_classes AS (', CASE
      WHEN request['positive'] IS NULL THEN cm__classify_binary_labels('cm_histogram')
      WHEN request['negative'] IS NULL THEN cm__classify_and_infer_negative('cm_histogram', request['positive'], COALESCE(request['missing'], 'CAST([] AS VARCHAR[])'))
      WHEN request['missing'] IS NULL THEN cm__classify_and_infer_missing('cm_histogram', request['positive'], request['negative'])
      ELSE cm__classify_named_labels('cm_histogram', request['positive'], request['negative'], request['missing'])
    END,
    CASE WHEN request['has_grouping_sets'] THEN '), cm_validated AS (' ELSE '), cm_counts AS (' END,
    cm__validate('cm_classes', concat_ws(', ',
      error_message, CASE WHEN request['is_weighted'] THEN {{ as_string(cmsql.check_weights()) }} END, 'NULL')),
    CASE WHEN request['has_grouping_sets'] THEN '), cm_counts AS (' || cm__expand_grouping_sets(
      'cm_validated',
      CASE
        WHEN len(request['key_names']) = 0 THEN {{ as_string(cmsql.list_grouping_sets(0, none)) }}
        {%- for totals in ['rollup', 'cube', 'margins'] %}
        WHEN request['totals'] = '{{ totals }}' THEN {{ as_string(cmsql.list_grouping_sets(embed("len(request['key_names'])"), totals)) }}
        {%- endfor %}
      END,
      list_transform(request['keys'], lambda key_column, key_index:
        {{ as_string(cmsql.mask_key('cm_validated', embed('key_column'), embed('key_index'))) }}) || [summary_columns]
    ) END,
    ')')
{% endcall %}
{% call define('cm__compile_report', 'The final SELECT') %}(request, relation, index_columns) AS
  cm__report(
    relation,
    list_transform(request['key_names'], lambda key_name, key_index: 'r.key_' || key_index || ' AS ' || cm__quote(key_name, '"'))
    || list_transform(request['result_columns'], lambda column_name: printf(
      CASE WHEN cm__is_integer_column(column_name, request['is_weighted']) THEN '{{ cmsql.cast_bigint('%s') }} AS "%s"' ELSE '%s AS "%s"' END,
      CASE
        WHEN column_name = 'grouped_by' THEN {{ as_string(cmsql.join_kept_names([embed(
          'COALESCE(' ~ join(
            "list_transform(request['key_names'], lambda key_name, key_index: "
            ~ as_string(cmsql.name_key_if_kept(embed("cm__quote(key_name, '''')"), embed('key_index'))) ~ ')', "' || '"
          ) ~ ", '''''')"
        )])) }}
        ELSE replace(cm__get_column_sql(column_name), '"cm:z"', {{ as_string(cmsql.render_double(embed("CAST(COALESCE(request['z_score'], 0) AS VARCHAR)"))) }})
      END,
      column_name)),
    COALESCE({{ join("list_transform(request['keys'], lambda key_column, key_index: CASE
      WHEN request['totals'] IS NULL THEN " ~ as_string(cmsql.sort_by_key(embed('key_column'), none, none)) ~ "
      ELSE " ~ as_string(cmsql.sort_by_key(embed('key_column'), embed('key_index'), 'grouping_set')) ~ "
    END) || [index_columns]") }}, 'ALL'))
{% endcall %}
{% call define('cm__select_algorithm', 'Adds the thresholds, their grid and the algorithm to a request. thresholds is NULL for a sweep') %}(
    request, thresholds, has_threshold_column) AS
  list_transform([cm__detect_uniform_grid(thresholds)], lambda grid: struct_insert(request,
    thresholds := thresholds,
    grid := grid,
    algorithm := CASE
      WHEN thresholds IS NULL THEN 'sweep'
      WHEN has_threshold_column THEN 'row_threshold'
      WHEN len(thresholds) = 1 THEN 'single_threshold'
      WHEN grid IS NOT NULL THEN 'uniform_grid'
      ELSE 'lookup_table'
    END))[1]
{% endcall %}
{% call define('cm__compile_evaluate', 'The query of cm_evaluate') %}(request, algorithm, thresholds, grid, has_threshold_column, omits_thresholds) AS
  concat(
    'WITH ',
    CASE WHEN algorithm IN ('uniform_grid', 'lookup_table') THEN concat(
      'cm_threshold_array AS (', cm__parse_threshold_array(cm__quote({{ join('thresholds', "','") }}, '''')),
      '), cm_thresholds AS (', cm__unnest_thresholds('cm_threshold_array'), '), ')
    END,
    CASE WHEN algorithm = 'lookup_table' THEN concat('cm_lookup_tables AS (', cm__build_lookup_tables('cm_threshold_array'), '), ') END,
    cm__compile_counts(
      request,
      CASE algorithm
        WHEN 'sweep' THEN cm__bucketize_by_score('cm_rows')
        WHEN 'row_threshold' THEN cm__bucketize_by_row_threshold('cm_rows')
        WHEN 'single_threshold' THEN cm__bucketize_by_threshold('cm_rows', {{ as_string(cmsql.render_double(embed('CAST(thresholds[1] AS VARCHAR)'))) }})
        WHEN 'uniform_grid' THEN cm__bucketize_by_uniform_grid('cm_rows', grid['start'], grid['step'], grid['last_index'])
        ELSE cm__bucketize_by_lookup_table('cm_rows', 'cm_lookup_tables')
      END,
      CASE WHEN has_threshold_column THEN {{ as_string(cmsql.project_threshold('"cm:threshold"')) }} END,
      {%- for row_threshold_sql, default_threshold_sql in [
        (cmsql.alias_columns(cmsql.summarize_row_thresholds()) | join(', '), cmsql.alias_columns(cmsql.summarize_score_type()) | join(', ')),
        (cmsql.summarize_row_thresholds() | join(', '), cmsql.summarize_score_type() | join(', ')),
        (cmsql.check_row_thresholds(), cmsql.check_predicted_classes(embed("request['positive']"))),
      ] %}
      CASE
        WHEN has_threshold_column THEN {{ as_string(row_threshold_sql) }}
        WHEN omits_thresholds AND request['positive'] IS NOT NULL THEN {{ as_string(default_threshold_sql) }}
      END,
      {%- endfor %}
      algorithm <> 'sweep' OR request['infers_labels']),
    CASE WHEN algorithm IN ('row_threshold', 'single_threshold')
      THEN concat(', cm_cells AS (', cm__count_cells('cm_counts', request['segment'], CASE
        WHEN has_threshold_column THEN {{ as_string(cmsql.find_common_threshold()) }}
        ELSE {{ as_string(cmsql.render_double(embed('CAST(thresholds[1] AS VARCHAR)'))) }}
      END))
      ELSE concat(', cm_bucket_sums AS (', cm__sum_buckets_and_segments('cm_counts', request['segment']), CASE
        WHEN algorithm = 'sweep' THEN '), cm_cells AS (' || cm__sweep('cm_bucket_sums', request['segment'], request['is_weighted'])
        ELSE concat(
          '), cm_filled_buckets AS (', cm__fill_buckets('cm_bucket_sums', 'cm_thresholds', len(thresholds)),
          '), cm_cells AS (', cm__cumulate('cm_filled_buckets', request['segment'], request['is_weighted']))
      END)
    END,
    ') ', cm__compile_report(request, 'cm_cells', 'r.threshold')
  )
{% endcall %}
{% call define('cm__compile_auc', 'The query of cm_auc') %}(request) AS
  concat(
    'WITH ',
    cm__compile_counts(
      request,
      CASE WHEN request['is_weighted'] THEN cm__bucketize_by_score('cm_rows') ELSE cm__bucketize_all_scores('cm_rows') END,
      NULL,
      CASE WHEN NOT request['is_weighted'] THEN {{ as_string(cmsql.alias_columns(cmsql.collect_scores()) | join(', ')) }} END,
      CASE WHEN NOT request['is_weighted'] THEN {{ as_string(cmsql.collect_scores() | join(', ')) }} END,
      NULL,
      NOT request['is_weighted'] OR request['infers_labels']),
    CASE WHEN request['is_weighted']
      THEN concat(', cm_bucket_sums AS (', cm__sum_buckets('cm_counts', request['segment']), '), cm_rank_sums AS (', cm__rank_in_windows('cm_bucket_sums', request['segment']))
      ELSE concat(', cm_sorted_scores AS (', cm__sort_scores('cm_counts', request['segment']), '), cm_rank_sums AS (', cm__rank_in_arrays('cm_sorted_scores', request['segment']))
    END,
    ') ', cm__compile_report(request, 'cm_rank_sums', NULL)
  )
{% endcall %}
