"""Runs a request: on DuckDB in this process, or through a driver in a warehouse."""
