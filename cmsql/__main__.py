"""The entry point of the `cmsql` command."""

import gc
import sys


def run_cli() -> None:
    # Garbage collection during imports and at exit would double the time of a short run. Objects
    # are frozen before duckdb is imported, since DuckDB 1.4 crashes at exit if its own are.
    gc.freeze()
    gc.set_threshold(200_000)
    try:
        from cmsql.cli import main
    except Exception as error:  # Python would exit with status 1, which means a breach
        print(f"Error: cmsql is not installed correctly: {error}", file=sys.stderr)
        sys.exit(2)
    main(prog_name="cmsql")


if __name__ == "__main__":
    run_cli()
