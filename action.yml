name: Crosscause
description: Say why Playwright tests failed, grouped by cause, in the job's summary and on each test's line.
branding:
  icon: git-merge
  color: red

inputs:
  paths:
    description: >-
      Results folders, reports and logs, one on each line. Wildcards work, and a path that does not exist is skipped.
    default: |
      test-results
      playwright-report
      blob-report
      all-blob-reports
      logs
      *.log
  working-directory:
    description: Where the paths start from.
    default: .
  fail-on:
    description: Fail this step on any of app, test, setup, unexplained, flaky, new and any. By default it never fails.
    default: ""
  baseline:
    description: Whether to keep passing tests and seen causes in the Actions cache.
    default: "true"
  source:
    description: A folder of the app's code, to name the lines at fault.
    default: ""
  arguments:
    description: More flags for `crosscause diagnose`, such as `--secret-name x-tenant`.
    default: ""
  name:
    description: Starts the names of the uploaded page and the baseline. Change it to use the Action twice in one job.
    default: crosscause
  upload:
    description: Whether to upload the page when a test failed or was flaky.
    default: "true"
  command:
    description: A `crosscause` that is installed already. Without it, the Action installs its own.
    default: ""

outputs:
  headline:
    description: The run in one line.
    value: ${{ steps.diagnose.outputs.headline }}
  failed:
    description: How many tests failed.
    value: ${{ steps.diagnose.outputs.failed }}
  app:
    description: How many failed through a fault in the app.
    value: ${{ steps.diagnose.outputs.app }}
  test:
    description: How many failed through a fault in the tests.
    value: ${{ steps.diagnose.outputs.test }}
  setup:
    description: How many failed through a fault in the set-up.
    value: ${{ steps.diagnose.outputs.setup }}
  unexplained:
    description: How many failed with no cause found.
    value: ${{ steps.diagnose.outputs.unexplained }}
  flaky:
    description: How many passed on a retry.
    value: ${{ steps.diagnose.outputs.flaky }}
  page-url:
    description: The address of the uploaded page.
    value: ${{ steps.upload.outputs.artifact-url }}

runs:
  using: composite
  steps:
    - name: Get uv
      if: inputs.command == ''
      uses: astral-sh/setup-uv@v7
      with:
        enable-cache: false
        ignore-empty-workdir: true

    - name: Install Crosscause
      id: install
      if: inputs.command == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        venv="$RUNNER_TEMP/crosscause-venv"
        uv venv --quiet --no-config --allow-existing --python '>=3.11,<3.15' "$venv"
        uv pip install --quiet --no-config --python "$venv" --constraint constraints.txt --editable .
        if [ "$RUNNER_OS" = Windows ]; then programs=Scripts; else programs=bin; fi
        echo "command=$venv/$programs/crosscause" >> "$GITHUB_OUTPUT"

    - name: Restore the baseline
      if: inputs.baseline == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/${{ inputs.name }}-baseline
        key: ${{ inputs.name }}-baseline-${{ github.job }}-${{ strategy.job-index }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ inputs.name }}-baseline-${{ github.job }}-${{ strategy.job-index }}-

    - name: Diagnose
      id: diagnose
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        CROSSCAUSE: ${{ inputs.command || steps.install.outputs.command }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_SOURCE: ${{ inputs.source }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_NAME: ${{ inputs.name }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh"

    - name: Save the baseline
      if: inputs.baseline == 'true' && steps.diagnose.outputs.headline != ''
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/${{ inputs.name }}-baseline
        key: ${{ inputs.name }}-baseline-${{ github.job }}-${{ strategy.job-index }}-${{ github.run_id }}-${{ github.run_attempt }}

    - name: Upload the page
      id: upload
      if: inputs.upload == 'true' && steps.diagnose.outputs.page != ''
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}-${{ github.job }}-${{ strategy.job-index }}
        path: ${{ steps.diagnose.outputs.page }}
        overwrite: true

    - name: Link the page, and pass on the exit status
      shell: bash
      env:
        PAGE_URL: ${{ steps.upload.outputs.artifact-url }}
        STATUS: ${{ steps.diagnose.outputs.status }}
      run: |
        if [ -n "$PAGE_URL" ]; then
          echo "[Download the page]($PAGE_URL) with each test's steps, requests and logs." >> "$GITHUB_STEP_SUMMARY"
        fi
        exit "$STATUS"
