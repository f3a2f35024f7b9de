"""Times pg_kernels through SQL beside its peers. Start at cases/; run `python -m bench`."""
