# This workflow has never run: the project has had no Windows or macOS machine.
name: Windows and macOS

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python run.py demo
      - run: python run.py test

  installer:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, windows-11-arm, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - if: runner.os == 'Windows'
        shell: cmd
        run: install.cmd --folder "%RUNNER_TEMP%\scripts"
      - if: runner.os == 'macOS'
        run: sh install.sh --folder "$RUNNER_TEMP/scripts"
