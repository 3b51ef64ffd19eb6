WITH cm_thresholds AS (
  SELECT 1 AS threshold_index, CAST('0.1' AS DOUBLE PRECISION) AS threshold
  UNION ALL SELECT 2, CAST('0.2' AS DOUBLE PRECISION)
  UNION ALL SELECT 3, CAST('0.7' AS DOUBLE PRECISION)
),
cm_rows AS (
  SELECT *, NULLIF(double_score, CAST('NaN' AS DOUBLE PRECISION)) AS row_score
  FROM (
    SELECT
      "claims"."Line of business" AS key_1,
      "claims"."status" AS row_label,
      "claims"."score" AS raw_score,
      CAST("claims"."score" + 0 AS DOUBLE PRECISION) AS double_score
    FROM "analytics"."claims"
  ) AS source_rows
),
cm_buckets AS (
  SELECT
    *,
    CASE WHEN row_score IS NOT NULL THEN CASE WHEN CAST(CASE WHEN raw_score IS NULL THEN raw_score + 0 ELSE 16777217 END AS DOUBLE PRECISION) = 16777216
      THEN CASE WHEN row_score >= CAST(CAST(CAST('0.2' AS DOUBLE PRECISION) AS REAL) AS DOUBLE PRECISION) THEN CASE WHEN row_score >= CAST(CAST(CAST('0.7' AS DOUBLE PRECISION) AS REAL) AS DOUBLE PRECISION) THEN 3 ELSE 2 END ELSE CASE WHEN row_score >= CAST(CAST(CAST('0.1' AS DOUBLE PRECISION) AS REAL) AS DOUBLE PRECISION) THEN 1 ELSE 0 END END
      ELSE CASE WHEN row_score >= CAST('0.2' AS DOUBLE PRECISION) THEN CASE WHEN row_score >= CAST('0.7' AS DOUBLE PRECISION) THEN 3 ELSE 2 END ELSE CASE WHEN row_score >= CAST('0.1' AS DOUBLE PRECISION) THEN 1 ELSE 0 END END
    END END AS bucket
  FROM cm_rows
),
cm_histogram AS (
  SELECT
    bucket,
    row_label,
    CAST(COUNT(*) AS DOUBLE PRECISION) AS row_count,
    CAST(COUNT(*) AS DOUBLE PRECISION) AS weighted_count,
    key_1
  FROM cm_buckets
  GROUP BY bucket, row_label, key_1
),
cm_classes AS (
  SELECT
    *,
    COALESCE(
      'the label is a number or boolean, so it cannot be <' || CASE
        WHEN label_number IS NOT NULL AND CASE LOWER('it\'s') WHEN 'true' THEN 1 WHEN 'yes' THEN 1 WHEN 'y' THEN 1 WHEN 'false' THEN 0 WHEN 'no' THEN 0 WHEN 'n' THEN 0 ELSE CASE WHEN 'it\'s' ~ '^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$' THEN CAST(TRIM('it\'s') AS DOUBLE PRECISION) END END IS NULL THEN 'it\'s'
      END || '>. Check positive and negative.',
      CASE WHEN min_negative_label <> max_negative_label THEN 'besides the positive value <' || 'it\'s' || '>, the label has both <' || min_negative_label || '> and <' || max_negative_label || '>. Check the value of positive, or name the negative value with negative to exclude other values.' END
    ) AS label_error
  FROM (
    SELECT
      *,
      MIN(CASE WHEN label_class = 0 THEN COALESCE(CASE WHEN JSON_TYPEOF(CAST((label_number + 0) AS SUPER)) = 'string' THEN CAST(CAST((label_number + 0) AS SUPER) AS VARCHAR(MAX)) WHEN (label_number + 0) IS NOT NULL THEN JSON_SERIALIZE(CAST((label_number + 0) AS SUPER)) END, CASE WHEN JSON_TYPEOF(CAST(row_label AS SUPER)) = 'string' THEN CAST(CAST(row_label AS SUPER) AS VARCHAR(MAX)) WHEN row_label IS NOT NULL THEN JSON_SERIALIZE(CAST(row_label AS SUPER)) END) END) OVER () AS min_negative_label,
      MAX(CASE WHEN label_class = 0 THEN COALESCE(CASE WHEN JSON_TYPEOF(CAST((label_number + 0) AS SUPER)) = 'string' THEN CAST(CAST((label_number + 0) AS SUPER) AS VARCHAR(MAX)) WHEN (label_number + 0) IS NOT NULL THEN JSON_SERIALIZE(CAST((label_number + 0) AS SUPER)) END, CASE WHEN JSON_TYPEOF(CAST(row_label AS SUPER)) = 'string' THEN CAST(CAST(row_label AS SUPER) AS VARCHAR(MAX)) WHEN row_label IS NOT NULL THEN JSON_SERIALIZE(CAST(row_label AS SUPER)) END) END) OVER () AS max_negative_label
    FROM (
    SELECT
      *,
      CASE
        WHEN row_label IS NULL OR label_number = CAST('NaN' AS DOUBLE PRECISION) THEN 2
        WHEN CASE WHEN label_number IS NULL THEN CASE WHEN JSON_TYPEOF(CAST(row_label AS SUPER)) = 'string' THEN CAST(CAST(row_label AS SUPER) AS VARCHAR(MAX)) WHEN row_label IS NOT NULL THEN JSON_SERIALIZE(CAST(row_label AS SUPER)) END = 'it\'s'
          ELSE label_number = CASE LOWER('it\'s') WHEN 'true' THEN 1 WHEN 'yes' THEN 1 WHEN 'y' THEN 1 WHEN 'false' THEN 0 WHEN 'no' THEN 0 WHEN 'n' THEN 0 ELSE CASE WHEN 'it\'s' ~ '^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$' THEN CAST(TRIM('it\'s') AS DOUBLE PRECISION) END END
        END THEN 1
        ELSE 0
      END AS label_class
    FROM (
      SELECT
        *,
        CASE WHEN JSON_TYPEOF(CAST(row_label AS SUPER)) IN ('boolean', 'number')
          THEN CASE LOWER(CASE WHEN JSON_TYPEOF(CAST(row_label AS SUPER)) = 'string' THEN CAST(CAST(row_label AS SUPER) AS VARCHAR(MAX)) WHEN row_label IS NOT NULL THEN JSON_SERIALIZE(CAST(row_label AS SUPER)) END) WHEN 'true' THEN 1 WHEN 'yes' THEN 1 WHEN 'y' THEN 1 WHEN 'false' THEN 0 WHEN 'no' THEN 0 WHEN 'n' THEN 0 ELSE CASE WHEN CASE WHEN JSON_TYPEOF(CAST(row_label AS SUPER)) = 'string' THEN CAST(CAST(row_label AS SUPER) AS VARCHAR(MAX)) WHEN row_label IS NOT NULL THEN JSON_SERIALIZE(CAST(row_label AS SUPER)) END ~ '^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$' THEN CAST(TRIM(CASE WHEN JSON_TYPEOF(CAST(row_label AS SUPER)) = 'string' THEN CAST(CAST(row_label AS SUPER) AS VARCHAR(MAX)) WHEN row_label IS NOT NULL THEN JSON_SERIALIZE(CAST(row_label AS SUPER)) END) AS DOUBLE PRECISION) END END
        END AS label_number
      FROM cm_histogram
    ) AS parsed
  ) AS classified
  ) AS with_negative_labels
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
    cm_bucket_sums.*,
    threshold,
    CASE WHEN is_total = 1 THEN threshold_index ELSE bucket END AS sort_position
  FROM cm_bucket_sums
  LEFT JOIN (SELECT *, LEAST(threshold_index, 1) AS join_key FROM cm_thresholds) AS listed ON is_total = join_key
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
  r.threshold AS "threshold",
  CAST(r.n AS BIGINT) AS "n",
  CAST(r.missing_label AS BIGINT) AS "missing_label",
  CAST(r.missing_score AS BIGINT) AS "missing_score",
  CAST(r.tp AS BIGINT) AS "tp",
  CAST(r.fp AS BIGINT) AS "fp",
  CAST(r.fn AS BIGINT) AS "fn",
  CAST(r.tn AS BIGINT) AS "tn",
  r.tp / NULLIF(r.tp + r.fp, 0) AS "precision"
FROM cm_cells AS r
ORDER BY r.key_1 NULLS LAST, r.threshold;
