name: test
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  debian:
    runs-on: ubuntu-latest
    # The sandbox of roo's extensions needs user namespaces.
    container: {image: "debian:12", options: --privileged --init}
    steps:
      - run: apt-get update -qq && apt-get install -qqy ca-certificates git
      - uses: actions/checkout@v7
        with: {fetch-depth: 0}
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: scripts/test

  action:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with: {fetch-depth: 0}
      - run: npm ci
      - uses: ./
        with:
          test: codehydra --quick --vscode examples/codehydra/vscode-extension
          gate: schemas
          against: HEAD

  runner:
    strategy:
      fail-fast: false
      matrix: {os: [macos-latest, windows-latest]}
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with: {python-version: "3.10"}
      - run: pip install .
      - run: npm ci
      # A profile of each binding, and both roles over stdio. Each step runs even if another has failed.
      - run: plugwire test codehydra --strict --vscode examples/codehydra/vscode-extension
      - run: plugwire test hivesync --strict --quick --role host -- node examples/hivesync/node-host/main.js
        if: ${{ !cancelled() }}
      - run: plugwire test wormhole --strict --quick --vscode examples/wormhole/vscode-extension
        if: ${{ !cancelled() }}
      - run: plugwire test agent --strict --quick -- node examples/agent/node-adapter/main.js
        if: ${{ !cancelled() }}
      - run: plugwire test agent --strict --quick --role host -- node examples/agent/node-host/main.js
        if: ${{ !cancelled() }}

  compiler-on-macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v7
      - uses: ./
        with: {gate: schemas, against: HEAD}

  compiler-on-windows:
    runs-on: windows-latest
    defaults:
      run: {shell: "msys2 {0}"}
    steps:
      - uses: actions/checkout@v7
      # plugwirec uses POSIX, which the MSYS environment has.
      - uses: msys2/setup-msys2@v2
        with: {msystem: MSYS, install: cmake gcc git gmp-devel icu-devel libyaml-devel ninja}
      - run: cmake -B build -G Ninja -DPLUGWIRE_PROGRAMS=OFF && cmake --build build --target plugwirec
      - run: build/bin/plugwirec diff --against HEAD schemas
