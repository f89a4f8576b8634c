# Tests a changed prompt on your traffic before it is merged. Copy this to .github/workflows/.
name: Switchgate

on:
  pull_request:
    paths: [prompt.txt, monitor.toml]

permissions:
  contents: read
  pull-requests: write

# One job at a time for a pull request, and none is cancelled: each needs the state of the last.
concurrency:
  group: switchgate-${{ github.event.pull_request.number }}
  cancel-in-progress: false

env:
  MONITOR: monitor.toml

jobs:
  gate:
    # A pull request from a fork gets no keys, and must not see your traffic.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"

      - name: Install Switchgate
        env:
          # A repository variable, such as git+https://example.com/switchgate.git@COMMIT
          SOURCE: ${{ vars.SWITCHGATE_SOURCE }}
        run: pip install "$SOURCE"

      # Fetch your logs to the Monitor's paths here, unless it pulls them from a platform.

      - name: Restore the earlier Runs
        uses: actions/cache/restore@v5
        with:
          path: .switchgate
          key: switchgate-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: switchgate-

      - name: Decide
        env:
          # The key variables of the Monitor's models.
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
        run: switchgate run "$MONITOR" --gate --json > result.json

      # After a hold too, or a job that is retried until it passes would not be seen as a repeat.
      - name: Keep the Runs
        if: always()
        uses: actions/cache/save@v5
        with:
          path: .switchgate
          key: switchgate-${{ github.run_id }}-${{ github.run_attempt }}

      # The report holds no prompt and no answer. Without a verdict, "latest" is an earlier job's.
      - name: Post the report
        if: ${{ !cancelled() && hashFiles('result.json') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
        run: |
          if [ "$(jq -r .status result.json)" = completed ]; then
            switchgate report "$(jq -r .run_id result.json)" --markdown > report.md
          else
            jq -r '.message // .pause_reason // .refusals[].message' result.json
            echo "Switchgate gave no verdict. The job's log says why." > report.md
          fi
          cat report.md >> "$GITHUB_STEP_SUMMARY"
          gh pr comment "$PULL_REQUEST" --body-file report.md
