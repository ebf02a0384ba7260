# A GitHub workflow that keeps one comment on each pull request up to date with its plan.
# Replace OWNER and COMMIT. A pull request from a fork gets only the job summary.
name: iamgate plan
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  plan:
    runs-on: ubuntu-latest
    env:
      BASE: origin/${{ github.base_ref }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      # It also puts iamgate on PATH, for the steps below.
      - uses: OWNER/iamgate@COMMIT
        with:
          compare: true
      - name: Plan
        if: ${{ !cancelled() }}
        run: |
          iamgate plan --base "$BASE" --format markdown > "$RUNNER_TEMP/plan.md"
          cat "$RUNNER_TEMP/plan.md" >> "$GITHUB_STEP_SUMMARY"
      - name: Comment
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/plan.md"
