"""Benchmarks. Run one as `python -m benchmarks.NAME DATA_FOLDER`; see docs/performance.md."""
