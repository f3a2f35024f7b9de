"""Times pg_kernels through SQL beside its peers. Start at cases.py; run `python -m bench`."""
