-- Gives PostgreSQL 9.6 what the Redshift dialect uses and it lacks, as Redshift's docs describe it.

-- SUPER keeps a scalar with its JSON type.
CREATE TYPE super AS (json_type text, content text);
CREATE FUNCTION json_typeof(super) RETURNS varchar LANGUAGE sql AS 'SELECT $1.json_type::varchar';
CREATE FUNCTION json_serialize(super) RETURNS varchar LANGUAGE sql AS 'SELECT $1.content::varchar';
CREATE CAST (super AS varchar) WITH FUNCTION json_serialize(super);
DO $$
DECLARE
  type_name text;
  json_type text;
BEGIN
  FOR type_name, json_type IN
    SELECT unnest('{int2,int4,int8,numeric,float4,float8}'::text[]), 'number'
    UNION ALL SELECT unnest('{text,varchar,date}'::text[]), 'string'
    UNION ALL SELECT 'bool', 'boolean'
  LOOP
    EXECUTE format(
      'CREATE FUNCTION to_super(%s) RETURNS super LANGUAGE sql STRICT SET extra_float_digits = 0 AS %L',
      type_name, format('SELECT ROW(%L, $1::text)::super', json_type));
    EXECUTE format('CREATE CAST (%1$s AS super) WITH FUNCTION to_super(%1$s)', type_name);
  END LOOP;
END $$;

-- A boolean converts implicitly to an integer.
UPDATE pg_cast SET castcontext = 'i' WHERE castsource = 'bool'::regtype AND casttarget = 'int4'::regtype;

-- So does text, to a number.
CREATE CAST (text AS float8) WITH INOUT AS IMPLICIT;

CREATE FUNCTION public.version() RETURNS text LANGUAGE sql AS $$SELECT 'PostgreSQL 8.0.2, Redshift 1.0'::text$$;
SET search_path = public, pg_catalog;
SET standard_conforming_strings = off;
SET escape_string_warning = off;
SET extra_float_digits = 3;
