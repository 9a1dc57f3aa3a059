name: full
on:
  schedule:
    - cron: "17 3 * * 0"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  debian:
    runs-on: ubuntu-latest
    timeout-minutes: 350
    # The sandbox of roo's extensions needs user namespaces.
    container: {image: "debian:12", options: --privileged --init}
    env:
      PLUGWIRE_TEST_DATA: /opt/test-data
    steps:
      - run: apt-get update -qq && apt-get install -qqy ca-certificates git
      - uses: actions/checkout@v7
        with: {fetch-depth: 0}
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v3
        with: {init-shell: none}
      - run: scripts/fetch-data "$PLUGWIRE_TEST_DATA"
      - run: scripts/test --full
      - run: .venv/bin/python scripts/refuse_skips.py build/pytest.xml
      - run: .venv/bin/python scripts/refuse_skips.py build/pytest-alone.xml
