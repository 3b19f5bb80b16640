name: Tests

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
  linux:
    name: All checks, on Linux
    runs-on: ubuntu-24.04
    # .ci/run needs root, and Debian's browsers: Ubuntu's are snaps.
    container: python:3.11-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory '*'
      - run: .ci/run
      - run: .ci/lowest
      - run: .ci/cluster

  base:
    name: The demo and the base tests, on ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: windows-2025, python: "3.13"}
          - {os: macos-15, python: "3.14"}
          - {os: macos-15-intel, python: "3.12"}
          - {os: ubuntu-24.04-arm, python: "3.13"}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python tasks.py demo
      - run: python tasks.py test-base
