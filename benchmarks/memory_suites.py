"""Tables in memory, through polars and DuckDB. A `prepare_` method returns what is timed."""

import warnings
from datetime import date

import duckdb
import numpy as np
import polars as pl
import polars.selectors as cs
from interfaces import render_named_arguments

import cmsql
from benchmarks import baselines, data
from benchmarks.data import GRID, generate_integers
from benchmarks.timing import (
    HEADER,
    format_duration,
    format_overhead,
    format_speedup,
    run_benchmark,
)

BARE = "bare GROUP BY"
# DuckDB suggests sql() over execute(), but that plans each query twice.
warnings.filterwarnings("ignore", "Arrow output on a DB-API result")


class Polars:
    name = "polars"

    def __init__(self, claims):
        self.claims = claims

    def prepare_bare(self, by=("g",), sums=("s", "y")):
        query = self.claims.lazy().group_by(by).agg(pl.sql_expr(f"SUM({each})") for each in sums)
        return query.collect

    def prepare_evaluate(self, operation="evaluate", by=("g",), **arguments):
        return lambda: getattr(self.claims.cm, operation)("y", "s", by=list(by), **arguments)

    def prepare_choose(self, **arguments):
        result, floor = self.prepare_evaluate(**arguments), pl.col("sensitivity") >= 0.85
        return lambda: result().cm.choose(by=["g"], maximize="precision", subject_to=floor)

    def prepare_aggregate(self, name, lazy=True):
        def run_aggregate():
            value = getattr(pl.col("y").cm, name)("s", 0.5)
            claims = self.claims.lazy() if lazy else self.claims
            return claims.group_by("g").agg(value).lazy().unnest(cs.struct()).sort("g").collect()

        return run_aggregate


class Macros:
    name = "DuckDB"

    def __init__(self, claims):
        self.connection = duckdb.connect()
        cmsql.install(self.connection)
        self.connection.register("staged", claims)
        self.connection.execute("CREATE TABLE claims AS FROM staged")
        self.connection.unregister("staged")

    def prepare_sql(self, text):
        return lambda: pl.DataFrame(self.connection.execute(text).to_arrow_table())

    def prepare_bare(self, by=("g",), sums=("s", "y")):
        return self.prepare_sql(baselines.render_bare_group_by("claims", by, sums))

    def prepare_evaluate(self, **arguments):
        return self.prepare_sql(self._render_call(**arguments))

    def prepare_choose(self, **arguments):
        choice = "by := ['g'], maximize := precision, subject_to := sensitivity >= 0.85"
        return self.prepare_sql(
            f"WITH sweep AS ({self._render_call(**arguments)}) FROM cm_choose(sweep, {choice})"
        )

    def prepare_aggregate(self, name):
        value = "unnest(cm_measures(y, s, 0.5))" if name == "measures" else f"cm_{name}(y, s, 0.5)"
        return self.prepare_sql(f"SELECT g, {value} FROM claims GROUP BY g ORDER BY g")

    def _render_call(self, operation="evaluate", by=("g",), thresholds=None, **arguments):
        has_several = thresholds and thresholds != "all" and len(thresholds) > 1
        if has_several and thresholds == cmsql.grid(0, thresholds[-1], thresholds[1]):
            thresholds_sql = f"cm_grid(0, {thresholds[-1]}, {thresholds[1]})"
        else:
            thresholds_sql = repr(thresholds)
        argument = f", thresholds := {thresholds_sql}" if thresholds else ""
        named = f"by := {list(by)}{argument}{render_named_arguments(arguments)}"
        return f"FROM cm_{operation}(claims, y, s, {named})"


class Python(Macros):
    name = "Python on DuckDB"

    def build_query(self, operation="evaluate", by=("g",), **arguments):
        return getattr(cmsql, operation)("claims", "y", "s", by=by, **arguments)

    def prepare_evaluate(self, **arguments):
        return lambda: self.build_query(**arguments).collect(self.connection)

    def prepare_choose(self, **arguments):
        query = self.build_query(**arguments).choose(
            maximize="precision", subject_to="sensitivity >= 0.85"
        )
        return lambda: query.collect(self.connection)


def benchmark_main_job():
    yield HEADER
    claims = data.generate_claims()
    engines = Polars(claims), Macros(claims)
    times, results = run_benchmark(
        **{engine.name: engine.prepare_evaluate(thresholds=GRID) for engine in engines},
        **{f"bare {engine.name}": engine.prepare_bare() for engine in engines},
        **{"scikit-learn": lambda: baselines.run_sklearn_grid(claims, GRID)},
        rapidstats=lambda: baselines.run_rapidstats_grid(claims, GRID),
    )
    fastest = min("scikit-learn", "rapidstats", key=times.get)
    for name, work, min_ratio in ("polars", "`.cm.evaluate`", 15), ("DuckDB", "`cm_evaluate`", 10):
        baselines.assert_cells_equal(results[name], results["scikit-learn"])
        is_defined = ~np.isnan(results["rapidstats"]).any(axis=1)  # it has none above the top score
        baselines.assert_cells_equal(
            results[name].filter(is_defined), results["rapidstats"][is_defined]
        )
        yield format_speedup(work, times[name], fastest, times[fastest], min_ratio)
        yield format_overhead(work, times[name], BARE, times[f"bare {name}"], 2)


def benchmark_sweeps():
    yield HEADER
    claims = data.generate_claims()
    frames, macros = engines = Polars(claims), Macros(claims)
    times, results = run_benchmark(
        **{engine.name: engine.prepare_evaluate(thresholds="all") for engine in engines},
        sklearn=lambda: baselines.run_sklearn_sweep(claims),
        plain=macros.prepare_sql(baselines.render_running_sums("claims")),
    )
    cells = [np.column_stack([tp, fp, fn, tn])[::-1] for tn, fp, fn, tp, _ in results["sklearn"]]
    for engine in engines:
        baselines.assert_cells_equal(
            results[engine.name].filter(pl.col("threshold").is_finite()), np.vstack(cells)
        )
    yield format_speedup(
        "Exact sweep, polars", times[frames.name], "scikit-learn", times["sklearn"], 2
    )
    yield format_overhead(
        "Exact sweep, DuckDB", times[macros.name], "running sums", times["plain"], 1
    )

    libraries = {
        "polars-ds": lambda: baselines.run_polars_ds_auc(claims),
        "rapidstats": lambda: baselines.run_rapidstats_auc(claims),
        "scikit-learn": lambda: baselines.run_sklearn_auc(claims),
    }
    times, results = run_benchmark(
        **{each.name: each.prepare_evaluate(operation="auc") for each in engines}, **libraries
    )
    fastest = min(libraries, key=times.get)
    for engine in engines:
        np.testing.assert_allclose(results[engine.name]["roc_auc"], results["scikit-learn"])
    yield format_speedup("`auc`, polars", times[frames.name], fastest, times[fastest], 1.25)
    yield format_overhead("`auc`, DuckDB", times[macros.name], fastest, times[fastest], 2)

    for engine in engines:
        times, results = run_benchmark(
            plain=engine.prepare_evaluate(thresholds=GRID),
            totals=engine.prepare_evaluate(thresholds=GRID, totals="rollup"),
            confidence=engine.prepare_evaluate(thresholds=GRID, confidence=0.95),
            choose=engine.prepare_choose(thresholds=GRID),
        )
        for name in ("totals", "confidence", "choose"):
            segments = results[name].drop_nulls("g")
            assert segments.join(
                results["plain"], ["g", "threshold", "tp", "fp"], "anti"
            ).is_empty()
            yield format_overhead(
                f"`{name}`, {engine.name}", times[name], "`evaluate`", times["plain"], 1.2
            )


def benchmark_scaling():
    yield HEADER
    claims = data.generate_claims()
    lists = {
        "1,001 thresholds": cmsql.grid(0, 1, 0.001),
        "101 irregular thresholds": sorted(np.random.default_rng(1).random(101).tolist()),
        "`numpy.linspace`": np.linspace(0, 1, 101).tolist(),
    }
    expected = {
        name: baselines.run_sklearn_grid(claims, threshold_list)
        for name, threshold_list in lists.items()
    }
    wide = claims.with_columns(
        generate_integers(index, 100).cast(pl.Int8).alias(f"x{index}") for index in range(100)
    )
    for engine_class in Polars, Macros:
        engine, name = engine_class(claims), engine_class.name
        libraries = (
            {"polars-ds": lambda: baselines.run_polars_ds_matrix(claims)}
            if engine_class is Polars
            else {}
        )
        aggregates = {each: engine.prepare_aggregate(each) for each in ("sensitivity", "measures")}
        eager = {
            f"{each} eager": engine.prepare_aggregate(each, lazy=False)
            for each in aggregates
            if libraries
        }
        times, results = run_benchmark(
            bare=engine.prepare_bare(), **aggregates, **libraries, **eager
        )
        baselines.assert_cells_equal(results["measures"], baselines.run_sklearn_grid(claims, [0.5]))
        assert results["sensitivity"].to_series(1).equals(results["measures"]["sensitivity"])
        for each in aggregates:
            yield format_overhead(
                f"Aggregate `{each}`, {name}", times[each], BARE, times["bare"], 1.4
            )
        for each in eager:
            assert results[each].equals(results[each.split()[0]])
            work = f"Aggregate `{each.split()[0]}`, polars DataFrame"
            yield format_overhead(work, times[each], BARE, times["bare"], 1.4)
        for library in libraries:
            baselines.assert_cells_equal(results["measures"], results[library])
            yield format_speedup(
                f"Aggregate `measures`, {name}", times["measures"], library, times[library], 3
            )

        times, results = run_benchmark(
            grid=engine.prepare_evaluate(thresholds=GRID),
            wide=engine_class(wide).prepare_evaluate(thresholds=GRID),
            tenth=engine_class(claims.head(1_000_000)).prepare_evaluate(thresholds=GRID),
            **{
                work: engine.prepare_evaluate(thresholds=threshold_list)
                for work, threshold_list in lists.items()
            },
        )
        for work in lists:
            baselines.assert_cells_equal(results[work], expected[work])
            yield format_overhead(
                f"{work}, {name}", times[work], "the grid of 101", times["grid"], 2
            )
        assert results["wide"].equals(results["grid"])
        yield format_overhead(
            f"100 unused columns, {name}", times["wide"], "none", times["grid"], 1.1
        )
        yield format_overhead(f"10M rows, {name}", times["grid"], "1M rows", times["tenth"], 11)

    for work, claims in {
        "10,000 segments": data.generate_claims(segments=10_000),
        "1,000 rows": data.generate_claims(1000),
    }.items():
        engines = {
            engine_class.name: engine_class(claims).prepare_evaluate(thresholds=GRID)
            for engine_class in (Polars, Macros)
        }
        times, results = run_benchmark(
            **engines, sklearn=lambda rows=claims: baselines.run_sklearn_grid(rows, GRID)
        )
        for name, max_ratio in ("polars", 1), ("DuckDB", 2):
            baselines.assert_cells_equal(results[name], results["sklearn"])
            row = f"{work}, {name}", times[name], "scikit-learn", times["sklearn"]
            yield (
                format_overhead(*row, max_ratio)
                if claims.height == 1000
                else format_speedup(*row, 6)
            )


def benchmark_shapes():
    """Each cell is the time, then its ratio to the bare GROUP BY over the same columns."""
    yield "Shape", "polars", "DuckDB"
    claims, score = data.generate_claims(seed=2), pl.col("s")
    day = (pl.lit(date(2026, 1, 1)) + pl.duration(days=generate_integers(1, 30))).cast(pl.Date)
    text_labels = pl.when(pl.col("y") == 1).then(pl.lit("fraud")).otherwise(pl.lit("ok"))
    with_nulls = [
        pl.when(generate_integers(seed, 100) >= 30).then(name) for seed, name in enumerate("ys")
    ]
    cases = {
        "One segment": ({"g": pl.lit("all")}, {}),
        "1,000 integer segments": ({"g": generate_integers(1, 1000)}, {}),
        "100,000 text segments": ({"g": pl.format("c{}", generate_integers(1, 100_000))}, {}),
        "A category": ({"g": pl.col("g").cast(pl.Categorical)}, {}),
        "Text and date": ({"d": day}, {"by": ["g", "d"]}),
        "Text, date and integer": (
            {"d": day, "k": generate_integers(2, 3)},
            {"by": ["g", "d", "k"]},
        ),
        "Float32 scores": ({"s": score.cast(pl.Float32)}, {}),
        "Decimal scores": ({"s": score.round(4).cast(pl.Decimal(5, 4))}, {}),
        "Scores from 0 to 1,000": (
            {"s": (score * 1000).cast(pl.Int32)},
            {"thresholds": cmsql.grid(0, 1000, 10)},
        ),
        "Text labels": ({"y": text_labels}, {"positive": "fraud"}),
        "Weights": ({}, {"weight": "w"}),
        "30% missing": (dict(zip("ys", with_nulls, strict=True)), {}),
    }
    for shape, (columns, arguments) in cases.items():
        table, cells, evaluations = claims.with_columns(**columns), [], []
        label = "CAST(y = 'fraud' AS INTEGER)" if "positive" in arguments else "y"
        sums = ["s", label, *(["w"] if "weight" in arguments else [])]
        for engine_class in Polars, Macros:
            engine = engine_class(table)
            times, results = run_benchmark(
                cmsql_query=engine.prepare_evaluate(**{"thresholds": GRID, **arguments}),
                bare=engine.prepare_bare(arguments.get("by", ["g"]), sums),
            )
            evaluations.append(results["cmsql_query"])
            duration = times["cmsql_query"]
            cells.append(f"{format_duration(duration)}, {duration / times['bare']:.1f}x")
        baselines.assert_cells_equal(
            evaluations[0], evaluations[1].select(baselines.CELLS).to_numpy()
        )
        yield shape, *cells


def benchmark_operations():
    sizes = 1000, 1_000_000, 10_000_000
    yield "Work", *(f"{size:,} rows" for size in sizes)
    rows, tables = {}, [data.generate_claims(size, seed=3) for size in sizes]
    for claims in tables:
        first_results = {}
        for engine_class in Polars, Macros, Python:
            engine = engine_class(claims)
            times, results = run_benchmark(
                grid=engine.prepare_evaluate(thresholds=GRID),
                sweep=engine.prepare_evaluate(thresholds="all"),
                choose=engine.prepare_choose(thresholds="all"),
                auc=engine.prepare_evaluate(operation="auc"),
            )
            for operation, duration in times.items():
                numbers = results[operation].drop("g").to_numpy()
                np.testing.assert_allclose(numbers, first_results.setdefault(operation, numbers))
                rows.setdefault(f"{operation}, {engine_class.name}", []).append(
                    format_duration(duration)
                )
    yield from ((work, *cells) for work, cells in sorted(rows.items()))
