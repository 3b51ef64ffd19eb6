"""Statistics over count tables. Only `hypothesis_tests` imports NumPy and SciPy."""
