name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: ${{ matrix.os }}, Python ${{ matrix.python }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - run: git config --global core.autocrlf false # tests compare files byte for byte
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - uses: actions/setup-java@v5 # for Spark
        with:
          distribution: temurin
          java-version: "17"
      - run: python -m pip install --editable ".[dev]"
      # Windows has no make, so this is `make test` spelled out.
      - run: python -m pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

  check:
    name: make ${{ matrix.target }}
    strategy:
      fail-fast: false
      matrix:
        target: [lint, test-no-jit, test-bounds]
    runs-on: ubuntu-latest
    timeout-minutes: 25
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - run: make ${{ matrix.target }}
