#!/usr/bin/env bash
# The Action's main step. It hands on the exit status as an output, so that the page is uploaded before the job fails.
set -euo pipefail
shopt -s globstar 2>/dev/null || true # The bash of macOS has none.

paths=()
while read -r pattern; do
  pattern=${pattern%$'\r'}
  [ -n "$pattern" ] || continue
  while IFS= read -r path; do
    paths+=("$path")
  done < <(compgen -G "$pattern" || true)
done <<<"$INPUT_PATHS"

if [ ${#paths[@]} = 0 ]; then
  echo "::warning title=Crosscause::No test results were found. If the tests ran, set the input paths to their results."
  echo "status=0" >>"$GITHUB_OUTPUT"
  exit
fi

page="$RUNNER_TEMP/$INPUT_NAME.html"
flags=(--github --html "$page" --fail-on "$INPUT_FAIL_ON")
[ "$INPUT_BASELINE" != true ] || flags+=(--baseline "$RUNNER_TEMP/$INPUT_NAME-baseline")
[ -z "$INPUT_SOURCE" ] || flags+=(--source "$INPUT_SOURCE")
while IFS= read -r word; do
  [ -z "$word" ] || flags+=("$word")
done < <(xargs -n 1 printf '%s\n' <<<"$INPUT_ARGUMENTS")

status=0
COLUMNS=120 "$CROSSCAUSE" diagnose "${flags[@]}" -- "${paths[@]}" || status=$?
if [ "$status" != 0 ] && [ -z "$INPUT_FAIL_ON" ]; then
  echo "::warning title=Crosscause::The results could not be diagnosed. This step's log says why."
  status=0
fi
echo "status=$status" >>"$GITHUB_OUTPUT"
if grep -Eq '^(failed|flaky)=[1-9]' "$GITHUB_OUTPUT"; then
  echo "page=$page" >>"$GITHUB_OUTPUT"
fi
