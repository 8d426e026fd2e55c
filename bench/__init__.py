"""The benchmark: silt against DuckDB, Polars and deltalake. docs/benchmark.md gives the method."""
