# Shows what a pull request moves or evicts, and fails it on a new error.
#
# Copy it to .github/workflows/. It expects two files at the top of the repository:
#   cdk8s.yaml        whose app has a PlacementCheck
#   requirements.txt  which installs the app's packages and cdk8s-tolerations
name: Placement

on: pull_request

permissions:
  contents: read

jobs:
  diff:
    runs-on: ubuntu-latest
    steps:
      # This is the pull request as it would be merged, so its first parent is the base.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v5
        with:
          node-version: 24

      - name: Install the app
        run: pip install --quiet --requirement requirements.txt

      - name: Compare it with the base
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" HEAD^1
          compare() {
            cdk8s-tolerations diff --app . --base-app "$RUNNER_TEMP/base" "$@"
          }
          # Status 1 is a new error. The second run annotates it, and fails the job.
          compare --format markdown > "$RUNNER_TEMP/diff.md" || [ $? = 1 ]
          compare --format github

      - name: Write the summary
        if: ${{ !cancelled() }}
        run: |
          if [ -s "$RUNNER_TEMP/diff.md" ]; then
            cat "$RUNNER_TEMP/diff.md"
          else
            echo "**cdk8s-tolerations:** nothing was compared. The step that failed says why."
          fi >> "$GITHUB_STEP_SUMMARY"
