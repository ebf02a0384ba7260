#!/usr/bin/env bash
# Checks once, for the annotations, the job's summary and the SARIF report.
set -eo pipefail

# `read` fails at the end of its input, which is where it is meant to stop.
read -r -d '' -a flags <<<"$INPUT_ARGS" || true
summary=$(mktemp "$RUNNER_TEMP/iamgate-summary.XXXXXX")
flags+=(--format github --report "markdown=$summary")
[[ -z $INPUT_SARIF_FILE ]] || flags+=(--report "sarif=$INPUT_SARIF_FILE")

case $INPUT_COMPARE in
true | false) ;;
*) echo "::error::The input \`compare\` must be true or false" && exit 2 ;;
esac
# Only a pull request has a base.
if [[ $INPUT_COMPARE == true && -n $GITHUB_BASE_REF ]]; then
  base=refs/remotes/origin/$GITHUB_BASE_REF
  folder=$INPUT_PATH
  [[ -d $folder ]] || folder=$(dirname -- "$folder")
  # By default a checkout has one commit, and no branch to compare with.
  if ! git -C "$folder" merge-base HEAD "$base" >/dev/null 2>&1; then
    depth=()
    [[ $(git -C "$folder" rev-parse --is-shallow-repository) == false ]] || depth=(--unshallow)
    git -C "$folder" fetch --quiet --no-tags "${depth[@]}" origin "+refs/heads/$GITHUB_BASE_REF:$base" "$(git -C "$folder" rev-parse HEAD)"
  fi
  flags+=(--base "origin/$GITHUB_BASE_REF" --new-only)
fi

status=0
"$RUNNER_TEMP/iamgate/bin/iamgate" check "${flags[@]}" -- "$INPUT_PATH" || status=$?
cat "$summary" >>"$GITHUB_STEP_SUMMARY"
exit "$status"
