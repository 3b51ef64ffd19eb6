"""Renders the Jinja macros in `macros/dbt/macros`, which are the only source of SQL."""
