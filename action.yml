name: iamgate
description: Check the files that give GKE workloads their Google Cloud identity, and annotate the pull request
inputs:
  path:
    description: The folder or file to check
    default: "."
  args:
    description: Further flags for `iamgate check`, separated by spaces or line breaks
    default: ""
  sarif-file:
    description: Also write a SARIF report here
    default: ""
  compare:
    description: With `true`, a pull request is compared with its base, and only the findings that it brings count
    default: "false"
runs:
  using: composite
  steps:
    - id: release
      name: Take iamgate from its release
      shell: bash
      env:
        ACTION_REF: ${{ github.action_ref }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: '"$GITHUB_ACTION_PATH/action/download.sh"'
    - id: cache
      name: Or from the cache
      if: steps.release.outputs.cache-key
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/iamgate
        key: ${{ steps.release.outputs.cache-key }}
    - name: Or build it
      if: steps.release.outputs.cache-key && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/iamgate"
    # Saved now, since a job that fails on a finding would save nothing at its end.
    - name: Keep the build
      if: steps.release.outputs.cache-key && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/iamgate
        key: ${{ steps.release.outputs.cache-key }}
    - name: Check
      shell: bash
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_COMPARE: ${{ inputs.compare }}
      run: '"$GITHUB_ACTION_PATH/action/check.sh"'
