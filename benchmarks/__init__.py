"""Benchmarks. Run one as `python -m benchmarks.NAME DATA_FOLDER`; docs/performance.md lists them."""
