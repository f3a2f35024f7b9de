"""Runs queries with pg_kernels and without, to find where it does harm: `python -m bench.harm`."""
