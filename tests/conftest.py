from contextlib import ExitStack

import interfaces
import numpy as np
import polars as pl
import pytest
import warehouses
from helpers import make_claims
from hypothesis import HealthCheck, settings

SERVERS = [name for name in warehouses.START_FUNCTIONS if name != "duckdb"]
PROBING_SERVERS = ("postgres", "bigquery")  # their SQL differs once the score's type is known
DBT_WAREHOUSES = {"dbt-duckdb": "duckdb", "dbt-postgres": "postgres", "dbt2": "duckdb"}
SEPARATE_SUITES = ("browser", "drivers")  # each is a marker and an option
ENGINE_FIXTURES = ("engine", "aggregates", "warehouse", "dbt")


def pytest_addoption(parser):
    parser.addoption(
        "--engine",
        action="append",
        default=[],
        choices=[*SERVERS, *DBT_WAREHOUSES],
        help="run the shared tests on this engine instead of the built-in ones; repeatable",
    )
    parser.addoption("--browser", action="store_true", help="run only the Chromium tests")
    parser.addoption("--drivers", action="store_true", help="run only the tests of other drivers")
    parser.addoption("--examples", type=int, default=12, help="examples per property test")


def pytest_configure(config):
    settings.register_profile(
        "seeded",
        max_examples=config.getoption("examples"),
        derandomize=True,
        deadline=None,
        # No test changes the state of its fixtures, and some engines take seconds per query.
        suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
    )
    settings.load_profile("seeded")


def pytest_generate_tests(metafunc):
    engines = metafunc.config.getoption("engine")
    servers = [name for name in engines if name in SERVERS]
    adapters = [name for name in engines if name in DBT_WAREHOUSES]
    unprobed = [f"{name}-unprobed" for name in servers if name in PROBING_SERVERS]
    built_in = ["polars", "streaming", "macros", "duckdb", "cli"]
    parameters = {
        "engine": [*engines, *unprobed] if engines else built_in,
        "aggregates": adapters if engines else ["polars", "macros", "stored"],
        "warehouse": servers if engines else ["duckdb"],
        "dbt": adapters,
    }
    for fixture, names in parameters.items():
        if fixture in metafunc.fixturenames:
            metafunc.parametrize(fixture, names or [None], indirect=True)


def pytest_collection_modifyitems(config, items):
    def is_selected(item):
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        engines = [parameters[name] for name in ENGINE_FIXTURES if name in parameters]
        return (
            None not in engines
            and all(
                bool(item.get_closest_marker(s)) == config.getoption(s) for s in SEPARATE_SUITES
            )
            and bool(engines or not config.getoption("engine"))
            and not (item.get_closest_marker("not_dbt") and set(engines) & set(DBT_WAREHOUSES))
            and not (item.get_closest_marker("not_dbt2") and "dbt2" in engines)
        )

    config.hook.pytest_deselected(items=[item for item in items if not is_selected(item)])
    items[:] = filter(is_selected, items)


@pytest.fixture(scope="session")
def start_engine(tmp_path_factory):
    """Start each engine once, on first use. One that cannot start fails its tests."""
    running = {}

    def get_or_start(name):
        if name not in running:
            running[name] = create_engine(name)
        return running[name]

    def create_engine(name):
        if name in DBT_WAREHOUSES:
            from dbt_interfaces import Dbt1, Dbt2

            interface = Dbt2 if name == "dbt2" else Dbt1
            return interface(get_or_start(DBT_WAREHOUSES[name]), tmp_path_factory.mktemp(name))
        if name == "macros":
            return interfaces.MacroAggregates()
        if name == "stored":
            return interfaces.StoredAggregates(tmp_path_factory.mktemp(name))
        return stack.enter_context(warehouses.START_FUNCTIONS[name]())

    with ExitStack() as stack:
        yield get_or_start


@pytest.fixture
def engine(request, start_engine, tmp_path):
    match request.param.split("-"):
        case ["polars"]:
            return interfaces.Polars()
        case ["streaming"]:
            return interfaces.Streaming(tmp_path)
        case ["cli"]:
            return interfaces.Cli(tmp_path)
        case ["macros"] | ["dbt", _] | ["dbt2"]:
            return start_engine(request.param)
        case [name, "unprobed"]:
            return interfaces.UnprobedQueries(start_engine(name))
    return interfaces.Queries(start_engine(request.param))


@pytest.fixture
def aggregates(request, start_engine):
    is_polars = request.param == "polars"
    return interfaces.PolarsAggregates() if is_polars else start_engine(request.param)


@pytest.fixture
def warehouse(request, start_engine):
    return start_engine(request.param)


@pytest.fixture
def dbt(request, start_engine):
    return start_engine(request.param)


@pytest.fixture
def macros(start_engine):
    return start_engine("macros")


@pytest.fixture(scope="session")
def claims():
    """Synthetic rows with tied scores, two keys and a weight."""
    random, size = np.random.default_rng(4), 240
    label = (random.random(size) < 0.3).astype(int)
    score = np.clip(random.normal(0.35 + 0.25 * label, 0.2), 0, 1).round(2)
    return make_claims(
        label,
        score,
        g=random.choice(["east", "north", "west"], size),
        h=pl.Series(random.integers(0, 3, size)).replace(2, None),
        w=random.integers(0, 9, size) / 4,
    )
