{#-
  Reads a table or files. DuckDB's defaults would round a value that its sample of a file lacks, let
  a directory's name override a column, and count files that are not a table's data.
-#}
{% from 'helpers.sql' import define, as_string, embed with context -%}
{% set pattern, directory, options = embed('pattern'), embed('directory'), embed('options') -%}

{% macro raise_if_any(relation, message_name, values=[]) -%}
  {{ cmsql.raise_if('(SELECT MAX(' ~ cmsql.render_message(message_name, values) ~ ') FROM ' ~ relation ~ ')', 'true') }}
{%- endmacro -%}

{% set mixed_types -%}
  (SELECT name FROM parquet_schema({{ pattern }}) GROUP BY name HAVING bool_or(type IN ('FLOAT', 'DOUBLE')) AND COUNT(DISTINCT type) > 1)
{%- endset -%}
{% set table_logs -%}
  glob([{% for marker in table_markers %}{{ directory }} || '{{ marker }}', {% endfor %}])
{%- endset -%}
{% set data_files -%}
  WHERE NOT regexp_matches(substring("cm:file", length({{ directory }})), '[/\\][_.][^/\\=]*[/\\]')
    AND {{ raise_if_any(table_logs, 'TABLE_FORMAT', [pattern]) }}
{%- endset -%}

{% call define('cm__render_scan', 'A SELECT of the files. pattern and directory are SQL strings') %}(extension, pattern, directory, is_glob, options) AS
  concat(
    CASE WHEN is_glob THEN 'SELECT * EXCLUDE ("cm:file") ' END,
    CASE
      WHEN extension = 'parquet' THEN {{ as_string('FROM read_parquet(' ~ pattern ~ ', ' ~ options ~ ')') }}
      WHEN extension IN ('csv', 'tsv') THEN {{ as_string('FROM read_csv(' ~ pattern ~ ', sample_size = -1, files_to_sniff = -1, ' ~ options ~ ')') }}
      ELSE {{ as_string('FROM read_json(' ~ pattern ~ ', sample_size = -1, maximum_sample_files = -1, ' ~ options ~ ')') }}
    END,
    CASE WHEN is_glob THEN {{ as_string(' ' ~ data_files) }} END,
    CASE WHEN is_glob AND extension = 'parquet' THEN {{ as_string(' AND ' ~ raise_if_any(mixed_types, 'MIXED_NUMBER_TYPES', ['name'])) }} END)
{% endcall %}
{% call define('cm__render_source', 'A SELECT of the table, view, CTE or files that source names') %}(source) AS
  list_transform([{
    'name': CAST(source AS VARCHAR),
    'extension': lower(regexp_extract(CAST(source AS VARCHAR), '(?i)[.](csv|tsv|json|jsonl|ndjson|parquet)([.]gz|[.]zst)?$', 1)),
    'directory': regexp_extract(CAST(source AS VARCHAR), '^[^*?\[]*[/\\]'),
    'is_glob': contains(CAST(source AS VARCHAR), '*')
  }], lambda parsed: CASE
    WHEN parsed['extension'] = '' THEN 'FROM query_table(' || cm__quote(parsed['name'], '''') || ')'
    ELSE cm__render_scan(parsed['extension'], cm__quote(parsed['name'], ''''), cm__quote(parsed['directory'], ''''), parsed['is_glob'], concat_ws(', ',
      CASE WHEN parsed['is_glob'] THEN 'filename = ''cm:file''' END,
      CASE WHEN NOT parsed['is_glob'] OR contains(parsed['directory'], '=') THEN 'hive_partitioning = false' END))
  END)[1]
{% endcall %}
