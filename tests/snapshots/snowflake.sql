WITH cm_threshold_array AS (
  SELECT SPLIT('0.1,0.2,0.7', ',') AS thresholds
),
cm_thresholds AS (
  SELECT unnested.index + 1 AS threshold_index, CAST(CAST(unnested.value AS VARCHAR) AS DOUBLE) AS threshold
  FROM cm_threshold_array, LATERAL FLATTEN(INPUT => thresholds) AS unnested
),
cm_rows AS (
  SELECT *, NULLIF(double_score, CAST('NaN' AS DOUBLE)) AS row_score
  FROM (
    SELECT
      "CLAIMS"."Line of business" AS key_1,
      "CLAIMS"."STATUS" AS row_label,
      "CLAIMS"."SCORE" AS raw_score,
      CASE WHEN REGEXP_LIKE(SYSTEM$TYPEOF("CLAIMS"."SCORE"), '(BOOLEAN|NUMBER|FLOAT|DOUBLE|DECFLOAT).*')
      THEN TO_DOUBLE(TO_VARIANT("CLAIMS"."SCORE"))
      ELSE CASE WHEN 'the score has the value <' || CASE WHEN NOT (REGEXP_LIKE(SYSTEM$TYPEOF("CLAIMS"."SCORE"), '(BOOLEAN|NUMBER|FLOAT|DOUBLE|DECFLOAT).*')) THEN CAST("CLAIMS"."SCORE" AS VARCHAR) END || '>, whose type is not a number or boolean. Cast it first.' IS NULL
      THEN CASE WHEN "CLAIMS"."SCORE" IS NOT NULL THEN CAST(0 AS DOUBLE) END
      ELSE CAST('cmsql: ' || 'the score has the value <' || CASE WHEN NOT (REGEXP_LIKE(SYSTEM$TYPEOF("CLAIMS"."SCORE"), '(BOOLEAN|NUMBER|FLOAT|DOUBLE|DECFLOAT).*')) THEN CAST("CLAIMS"."SCORE" AS VARCHAR) END || '>, whose type is not a number or boolean. Cast it first.' || ' [cmsql]' AS BIGINT)
    END
    END AS double_score
    FROM "ANALYTICS"."CLAIMS"
  ) AS source_rows
),
cm_buckets AS (
  SELECT
    *,
    CASE WHEN row_score IS NOT NULL THEN CASE WHEN row_score >= CAST('0.2' AS DOUBLE) THEN CASE WHEN row_score >= CAST('0.7' AS DOUBLE) THEN 3 ELSE 2 END ELSE CASE WHEN row_score >= CAST('0.1' AS DOUBLE) THEN 1 ELSE 0 END END END AS bucket
  FROM cm_rows
),
cm_histogram AS (
  SELECT
    bucket,
    row_label,
    CAST(COUNT(*) AS DOUBLE) AS row_count,
    CAST(COUNT(*) AS DOUBLE) AS weighted_count,
    key_1
  FROM cm_buckets
  GROUP BY bucket, row_label, key_1
),
cm_classes AS (
  SELECT
    *,
    COALESCE(named_class, 0) AS label_class,
    COALESCE(
      'the label is a number or boolean, so it cannot be <' || CASE WHEN label_number IS NOT NULL THEN CASE WHEN CASE LOWER('it\'s') WHEN 'true' THEN 1 WHEN 'yes' THEN 1 WHEN 'y' THEN 1 WHEN 'false' THEN 0 WHEN 'no' THEN 0 WHEN 'n' THEN 0 ELSE TRY_CAST('it\'s' AS DOUBLE) END IS NULL THEN 'it\'s' END END || '>. Check positive, negative and missing.',
      CASE WHEN named_class IS NULL THEN COALESCE(
        'the label has the value <' || near_match || '>, which differs from a named label only in letter case or outer spaces. Add it to positive, negative or missing, exactly as it is.',
        CASE WHEN min_unnamed_label <> max_unnamed_label THEN 'besides the positive value <' || 'it\'s' || '>, the label has both <' || min_unnamed_label || '> and <' || max_unnamed_label || '>. Check the value of positive, and name the other labels with negative or missing.' END
      ) END
    ) AS label_error
  FROM (
    SELECT
      *,
      MIN(unnamed_label) OVER () AS min_unnamed_label,
      MAX(unnamed_label) OVER () AS max_unnamed_label,
      MAX(CASE WHEN LOWER(TRIM(unnamed_label)) IN (LOWER(TRIM('it\'s'))) THEN unnamed_label END) OVER () AS near_match
    FROM (
    SELECT
      *,
      CASE WHEN named_class IS NULL THEN CASE WHEN label_number = 0 THEN '0' ELSE CAST(row_label AS VARCHAR) END END AS unnamed_label
    FROM (
      SELECT
        *,
        CASE
        WHEN row_label IS NULL OR label_number = CAST('NaN' AS DOUBLE) THEN 2
        WHEN CASE WHEN label_number IS NULL THEN CAST(row_label AS VARCHAR) IN ('it\'s')
          ELSE label_number IN (CASE LOWER('it\'s') WHEN 'true' THEN 1 WHEN 'yes' THEN 1 WHEN 'y' THEN 1 WHEN 'false' THEN 0 WHEN 'no' THEN 0 WHEN 'n' THEN 0 ELSE TRY_CAST('it\'s' AS DOUBLE) END)
        END THEN 1
      END AS named_class
      FROM (
      SELECT
        *,
        CASE WHEN REGEXP_LIKE(SYSTEM$TYPEOF(row_label), '(BOOLEAN|NUMBER|FLOAT|DOUBLE|DECFLOAT).*')
          THEN CASE LOWER(CAST(row_label AS VARCHAR)) WHEN 'true' THEN 1 WHEN 'yes' THEN 1 WHEN 'y' THEN 1 WHEN 'false' THEN 0 WHEN 'no' THEN 0 WHEN 'n' THEN 0 ELSE TRY_CAST(CAST(row_label AS VARCHAR) AS DOUBLE) END
        END AS label_number
      FROM cm_histogram
    ) AS parsed
    ) AS matched
  ) AS classified
  ) AS with_summaries
),
cm_counts AS (
  SELECT
    *,
    CASE WHEN label_error IS NULL
      THEN CASE WHEN bucket IS NULL THEN 3 ELSE label_class END
      ELSE CAST('cmsql: ' || label_error || ' [cmsql]' AS BIGINT)
    END AS row_class
  FROM cm_classes
),
cm_bucket_sums AS (
  SELECT
    key_1,
    bucket,
    GROUPING(bucket) AS is_total,
    SUM(CASE WHEN row_class = 1 THEN weighted_count ELSE 0 END) AS positives,
    SUM(CASE WHEN row_class = 0 THEN weighted_count ELSE 0 END) AS negatives,
    SUM(CASE WHEN row_class < 2 THEN row_count ELSE 0 END) AS n,
    SUM(CASE WHEN row_class = 2 THEN row_count ELSE 0 END) AS missing_label,
    SUM(CASE WHEN row_class = 3 THEN row_count ELSE 0 END) AS missing_score
  FROM cm_counts
  GROUP BY GROUPING SETS ((key_1, bucket), (key_1))
),
cm_filled_buckets AS (
  SELECT
    checked_sums.*,
    threshold,
    CASE WHEN is_total = 1 THEN threshold_index ELSE bucket END AS sort_position
  FROM (
    SELECT *, CASE WHEN CASE WHEN CAST(segment_count AS DOUBLE) * 3 > 50000000 THEN 'segments times thresholds must be at most ' || '50000000' || ', but there are ' || CAST(CAST(segment_count AS BIGINT) AS VARCHAR) || ' segments and ' || '3' || ' thresholds. Use fewer by columns or thresholds.' END IS NULL
      THEN is_total
      ELSE CAST('cmsql: ' || CASE WHEN CAST(segment_count AS DOUBLE) * 3 > 50000000 THEN 'segments times thresholds must be at most ' || '50000000' || ', but there are ' || CAST(CAST(segment_count AS BIGINT) AS VARCHAR) || ' segments and ' || '3' || ' thresholds. Use fewer by columns or thresholds.' END || ' [cmsql]' AS BIGINT)
    END AS checked_is_total
    FROM (SELECT *, SUM(is_total) OVER (PARTITION BY bucket) AS segment_count FROM cm_bucket_sums) AS with_segment_count
  ) AS checked_sums
  LEFT JOIN (SELECT *, LEAST(threshold_index, 1) AS join_key FROM cm_thresholds) AS listed ON checked_is_total = join_key
),
cm_cells AS (
  SELECT
    key_1,
    threshold,
    total_labelled AS n,
    total_unlabelled AS missing_label,
    total_unscored AS missing_score,
    total_positives - positives_below AS tp,
    total_labelled - total_positives - negatives_below AS fp,
    positives_below AS fn,
    negatives_below AS tn,
    total_labelled + total_unlabelled - scored_below AS flagged
  FROM (
    SELECT
      key_1,
      is_total,
      threshold,
      n AS total_labelled,
      missing_label AS total_unlabelled,
      missing_score AS total_unscored,
      positives AS total_positives,
      COALESCE(SUM(positives * (1 - is_total)) OVER (PARTITION BY key_1 ORDER BY sort_position, is_total DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) AS positives_below,
      COALESCE(SUM(negatives * (1 - is_total)) OVER (PARTITION BY key_1 ORDER BY sort_position, is_total DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) AS negatives_below,
      COALESCE(SUM((n + missing_label) * (1 - is_total)) OVER (PARTITION BY key_1 ORDER BY sort_position, is_total DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) AS scored_below
    FROM cm_filled_buckets
  ) AS running_sums
  WHERE is_total = 1
)
SELECT
  r.key_1 AS "Line of business",
  r.threshold AS "THRESHOLD",
  CAST(r.n AS BIGINT) AS "N",
  CAST(r.missing_label AS BIGINT) AS "MISSING_LABEL",
  CAST(r.missing_score AS BIGINT) AS "MISSING_SCORE",
  CAST(r.tp AS BIGINT) AS "TP",
  CAST(r.fp AS BIGINT) AS "FP",
  CAST(r.fn AS BIGINT) AS "FN",
  CAST(r.tn AS BIGINT) AS "TN",
  r.tp / NULLIF(r.tp + r.fp, 0) AS "PRECISION"
FROM cm_cells AS r
ORDER BY r.key_1 NULLS LAST, r.threshold;
