name: iamgate
description: Check Config Connector manifests and Workload Identity, and annotate the pull request
inputs:
  path:
    description: The folder or file to check
    default: "."
  args:
    description: Further flags for `iamgate check`, separated by spaces
    default: ""
  sarif-file:
    description: Also write a SARIF report here
    default: ""
runs:
  using: composite
  steps:
    - name: Build iamgate
      shell: bash
      run: cargo install --quiet --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/iamgate"
    - name: Check
      shell: bash
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        read -ra flags <<< "$INPUT_ARGS"
        check() { "$RUNNER_TEMP/iamgate/bin/iamgate" check "${flags[@]}" --format "$1" -- "$INPUT_PATH"; }
        # Findings give status 1. They fail the job at the end, after the reports are written.
        check markdown >> "$GITHUB_STEP_SUMMARY" || [ $? = 1 ]
        if [ -n "$INPUT_SARIF_FILE" ]; then check sarif > "$INPUT_SARIF_FILE" || [ $? = 1 ]; fi
        check github
