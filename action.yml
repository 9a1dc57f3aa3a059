name: Plugwire
description: Runs a protocol's conformance suite, and stops breaking changes to its schemas.
inputs:
  test:
    description: >-
      The arguments of `plugwire test`, quoted as for a shell, though none runs them. Use
      `--config plugwire.toml` for that file's. Empty runs no suite.
    default: ""
  gate:
    description: >-
      The arguments of `plugwirec diff --against`, such as a protocol folder. Empty runs no gate.
      It needs the history, so check out with `fetch-depth: 0`.
    default: ""
  against:
    description: The git ref that the gate compares with.
    default: origin/${{ github.base_ref || github.event.repository.default_branch }}
  working-directory:
    description: Where both run.
    default: .
runs:
  using: composite
  steps:
    - name: Install Plugwire
      shell: bash
      env:
        TEST: ${{ inputs.test }}
        GATE: ${{ inputs.gate }}
      run: '"$GITHUB_ACTION_PATH/packaging/action/run" install'
    - name: Suite
      if: inputs.test != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TEST: ${{ inputs.test }}
      run: '"$GITHUB_ACTION_PATH/packaging/action/run" suite'
    - name: Gate
      if: ${{ !cancelled() && inputs.gate != '' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GATE: ${{ inputs.gate }}
        AGAINST: ${{ inputs.against }}
      run: '"$GITHUB_ACTION_PATH/packaging/action/run" gate'
