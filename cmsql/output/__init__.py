"""Results as terminal tables, CSV and JSON, and the files that they are written to."""
