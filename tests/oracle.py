"""The counting rules as plain loops. It imports nothing from cmsql, so it cannot share a bug."""

import itertools
import math
from statistics import NormalDist

import numpy as np
import polars as pl

DEFAULT_MEASURES = ["sensitivity", "specificity", "precision", "accuracy"]


def evaluate(frame, label="y", score="s", thresholds=(0.5,), threshold_column=None, **arguments):
    measures, confidence = (
        arguments.pop("measures", DEFAULT_MEASURES),
        arguments.pop("confidence", None),
    )
    cast_threshold = _round_to_float32 if frame.schema[score] == pl.Float32 else float
    result = []
    for keys, rows in _split_segments(frame, label, score, **arguments):
        scored = [row for row in rows if row["score"] is not None]
        if threshold_column:
            row_thresholds = {float(row["source"][threshold_column]) for row in scored}
            segment_thresholds = [row_thresholds.pop() if len(row_thresholds) == 1 else None]
        elif isinstance(thresholds, str):
            candidates = {r["score"] for r in scored if r["class"] is not None and r["weight"]}
            segment_thresholds = sorted(candidates | {math.inf})
        else:
            segment_thresholds = sorted({float(threshold) for threshold in thresholds})
        for threshold in segment_thresholds:
            zero = 0.0 if arguments.get("weight") else 0
            cells, flagged = dict.fromkeys(["tp", "fp", "fn", "tn"], zero), 0
            for row in scored:
                row_threshold = (
                    float(row["source"][threshold_column]) if threshold_column else threshold
                )
                is_flagged = row["score"] >= cast_threshold(row_threshold)
                flagged += is_flagged
                if row["class"] is not None:
                    cell = [["tn", "fp"], ["fn", "tp"]][row["class"]][is_flagged]
                    cells[cell] += row["weight"]
            values = compute_measures(
                measures, confidence, **cells, flagged=flagged, scored=len(scored)
            )
            result.append({**keys, "threshold": threshold, **_count_rows(rows), **cells, **values})
    return result


def auc(frame, label="y", score="s", **arguments):
    result = []
    for keys, rows in _split_segments(frame, label, score, **arguments):
        counted = [row for row in rows if row["score"] is not None and row["class"] is not None]
        positives = [row for row in counted if row["class"] and row["weight"]]
        negatives = [row for row in counted if not row["class"]]
        concordant_pairs = sum(
            p["weight"] * n["weight"] * ((p["score"] > n["score"]) + (p["score"] == n["score"]) / 2)
            for p in positives
            for n in negatives
        )
        precisions = sum(
            p["weight"] * _sum_weights(positives, p["score"]) / _sum_weights(counted, p["score"])
            for p in positives
        )
        measures = {
            "roc_auc": _divide(concordant_pairs, _sum_weights(positives) * _sum_weights(negatives)),
            "average_precision": _divide(precisions, _sum_weights(positives)),
        }
        result.append({**keys, **_count_rows(rows), **measures})
    return result


def choose(rows, keys, objective, condition=lambda row: True):
    result = []
    for _, group in itertools.groupby(rows, lambda row: [row[key] for key in keys]):
        group = list(group)
        feasible = [row for row in group if condition(row) and objective(row) is not None]
        if feasible:
            largest = max(map(objective, feasible))
            tied = [row for row in feasible if largest - objective(row) <= abs(largest) * 1e-12]
            best = max(tied, key=lambda row: row["threshold"])
            result.append({**best, "objective": float(objective(best))})
        else:
            empty = {name: value if name in keys else None for name, value in group[0].items()}
            result.append({**empty, "objective": None})
    return result


def compute_measures(names, confidence, tp, fp, fn, tn, flagged=None, scored=None):
    total = tp + fp + fn + tn
    proportions = {
        "sensitivity": (tp, tp + fn),
        "recall": (tp, tp + fn),
        "specificity": (tn, tn + fp),
        "precision": (tp, tp + fp),
        "accuracy": (tp + tn, total),
        "npv": (tn, tn + fn),
        "fpr": (fp, fp + tn),
        "fnr": (fn, fn + tp),
        "prevalence": (tp + fn, total),
        "flag_rate": (flagged, scored),
    }
    for alias, name in {"tpr": "sensitivity", "tnr": "specificity", "ppv": "precision"}.items():
        proportions[alias] = proportions[name]
    values = {name: _divide(*fraction) for name, fraction in proportions.items()}
    has_both_classes = values["sensitivity"] is not None and values["specificity"] is not None
    rates = values["sensitivity"] + values["specificity"] if has_both_classes else None
    precision = values["precision"]
    values |= {
        "f1": _divide(2 * tp, 2 * tp + fp + fn),
        "balanced_accuracy": rates / 2 if has_both_classes else None,
        "youden_j": rates - 1 if has_both_classes else None,
        "mcc": _divide(tp * tn - fp * fn, math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
        "lift": None if precision is None else _divide(precision, values["prevalence"]),
        "flagged": flagged,
    }
    result = {}
    for name in names:
        result[name] = values[name]
        if confidence and name in proportions:
            result[f"{name}_low"], result[f"{name}_high"] = _compute_wilson_interval(
                *proportions[name], confidence
            )
    return result


def _split_segments(
    frame, label, score, by=(), totals=None, weight=None, positive=None, negative=None, missing=None
):
    rows = []
    for source in frame.iter_rows(named=True):
        value = source[label]
        if _is_missing(value) or value in _to_list(missing):
            row_class = None
        elif positive is None:
            row_class = {0: 0, 1: 1}[value]
        elif value in _to_list(positive):
            row_class = 1
        else:
            row_class = 0 if negative is None or value in _to_list(negative) else None
        number = None if _is_missing(source[score]) else float(source[score])
        row_weight = source[weight] if weight else 1
        row_weight = float(row_weight) if weight and row_weight is not None else row_weight
        rows.append({"source": source, "class": row_class, "score": number, "weight": row_weight})
    grouping_sets = {
        None: [tuple(by)],
        "rollup": [tuple(by[:size]) for size in range(len(by) + 1)],
        "margins": [(), *((name,) for name in by)],
        "cube": [c for size in range(len(by) + 1) for c in itertools.combinations(by, size)],
    }[totals]
    segments = {((), ()): []} if () in grouping_sets else {}
    for grouping_set, row in itertools.product(grouping_sets, rows):
        segments.setdefault(
            (grouping_set, tuple(row["source"][name] for name in grouping_set)), []
        ).append(row)

    def get_sort_key(segment):
        values = dict(zip(*segment, strict=True))
        return [(name not in values, values.get(name) is None, values.get(name)) for name in by]

    for grouping_set, values in sorted(segments, key=get_sort_key):
        keys = dict.fromkeys(by) | dict(zip(grouping_set, values, strict=True))
        yield (
            keys | ({"grouped_by": ",".join(grouping_set)} if totals else {}),
            segments[grouping_set, values],
        )


def _to_list(labels):
    return labels if isinstance(labels, list) else [labels]


def _count_rows(rows):
    scored = [row for row in rows if row["score"] is not None]
    labelled = sum(row["class"] is not None for row in scored)
    return {
        "n": labelled,
        "missing_label": len(scored) - labelled,
        "missing_score": len(rows) - len(scored),
    }


def _compute_wilson_interval(numerator, denominator, confidence):
    if not denominator:
        return None, None
    z, proportion = NormalDist().inv_cdf((1 + confidence) / 2), numerator / denominator
    centre = proportion + z * z / (2 * denominator)
    margin = z * math.sqrt(
        proportion * (1 - proportion) / denominator + z * z / (4 * denominator * denominator)
    )
    return (centre - margin) / (1 + z * z / denominator), (centre + margin) / (
        1 + z * z / denominator
    )


def _sum_weights(rows, at_least=-math.inf):
    return sum(row["weight"] for row in rows if row["score"] >= at_least)


def _divide(numerator, denominator):
    return numerator / denominator if denominator else None


def _is_missing(value):
    return value is None or value != value


def _round_to_float32(number):
    with np.errstate(over="ignore"):
        return float(np.float32(number))
