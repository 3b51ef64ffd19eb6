"""Files, frames and tables as sources that DuckDB can select from."""
