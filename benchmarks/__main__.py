"""Checks that the results agree, then prints ratios measured in the same run.

python -m benchmarks [SUITE ...]
"""

from functools import partial

import click

from benchmarks import file_suites, memory_suites, timing, warehouse_suites

SUITES = {
    "main": memory_suites.benchmark_main_job,
    "sweeps": memory_suites.benchmark_sweeps,
    "scaling": memory_suites.benchmark_scaling,
    "shapes": memory_suites.benchmark_shapes,
    "operations": memory_suites.benchmark_operations,
    "parquet": file_suites.benchmark_parquet,
    "start-up": file_suites.benchmark_start_up,
    "monitor": file_suites.benchmark_monitor,
    **{
        name: partial(warehouse_suites.benchmark_warehouse, name)
        for name in warehouse_suites.ENGINES
    },
    "cluster": warehouse_suites.benchmark_cluster,
}


@click.command(help=__doc__)
@click.argument("suites", nargs=-1, type=click.Choice(list(SUITES)))
def main(suites):
    for name in suites or ["main"]:
        timing.print_table(name, SUITES[name]())


main()
