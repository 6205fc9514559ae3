name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq libfuse2t64
      - run: scripts/test
        env:
          UV_PYTHON: ${{ matrix.python }}

  # Other tests use GNU tools, or names that are not UTF-8, which APFS refuses.
  macos:
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.14"]
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: scripts/test tests/core/platform tests/mcp/test_roots.py tests/release/test_installing.py
        env:
          UV_PYTHON: ${{ matrix.python }}
      - run: .venv/bin/pytest -q tests/core/undo/test_properties.py -k folds_names
