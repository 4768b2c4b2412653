name: Nightly

on:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # An install from a git URL cannot clone a shallow checkout.
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: "20"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/nightly

  benchmark:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make install
      - name: Measure, and append to the series
        run: |
          mkdir data
          git fetch --depth=1 origin '+refs/heads/*:refs/remotes/origin/*'
          if git rev-parse --quiet --verify origin/benchmark-data; then
            git show origin/benchmark-data:series.jsonl > data/series.jsonl
          fi
          .venv/bin/lodestar bench --check --record data/series.jsonl --out data
      - if: ${{ !cancelled() && hashFiles('data/benchmark.md') != '' }}
        id: report
        run: cat data/benchmark.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() && steps.report.outcome == 'success' }}
        uses: actions/upload-artifact@v4
        with:
          name: benchmark
          path: |
            data/series.jsonl
            data/benchmark.*
    outputs:
      measured: ${{ steps.report.outcome }}

  # Apart from the benchmark, so that no peer's code runs beside a token that can write.
  series:
    needs: benchmark
    if: ${{ !cancelled() && needs.benchmark.outputs.measured == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: git switch benchmark-data || git switch --orphan benchmark-data
      - uses: actions/download-artifact@v5
        with:
          name: benchmark
          path: ${{ runner.temp }}/benchmark
      - name: Commit to the data branch
        run: |
          cp "$RUNNER_TEMP/benchmark/series.jsonl" .
          git add series.jsonl
          git -c user.name="github-actions[bot]" -c user.email="github-actions[bot]@users.noreply.github.com" \
            commit --message "Record the benchmark of $GITHUB_SHA"
          git push origin benchmark-data
