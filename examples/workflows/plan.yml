# Keeps the plan in one comment on each pull request. Make `gate` a required check.
name: Plan

# Never pull_request_target: a preview runs the pull request's code.
on:
  pull_request:
    branches: [main]
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions: {}

concurrency:
  group: plan-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  STACK: prod

jobs:
  plan:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 20
    # Its kubeconfig can only read.
    environment: read-only
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      # With no command, this only installs Pulumi.
      - uses: pulumi/actions@v6
      - name: Install the program
        run: python -m venv .venv && .venv/bin/pip install --quiet -r requirements.txt
      - name: Plan
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          KUBECONFIG_TEXT: ${{ secrets.KUBECONFIG }}
          KUBECONFIG: ${{ runner.temp }}/kubeconfig
          ALLOWED: ${{ contains(github.event.pull_request.labels.*.name, 'allow-disruption') }}
        run: |
          (umask 077 && printenv KUBECONFIG_TEXT > "$KUBECONFIG")
          gate=(--fail-on "replace,delete,restart")
          if [ "$ALLOWED" = true ]; then gate=(); fi
          .venv/bin/ringwright plan --stack "$STACK" --output markdown "${gate[@]}" > "$RUNNER_TEMP/plan.md"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: plan
          path: ${{ runner.temp }}/plan.md
          overwrite: true
          retention-days: 1

  # A job of its own, so that the pull request's program never sees a token that can write.
  comment:
    needs: plan
    if: ${{ !cancelled() && needs.plan.result != 'skipped' }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v5
        continue-on-error: true
        with:
          name: plan
      - name: Comment
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: |
          export MARK="<!-- ringwright plan $STACK -->"
          [ -s plan.md ] || echo "**There is no plan**, because the preview failed." > plan.md
          log="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
          printf '%s\n%s\n\nFor %s. [Log](%s)\n' "$MARK" "$(cat plan.md)" "$COMMIT" "$log" > comment.md
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK))) | .id'
          ids=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours")
          if [ -n "$ids" ]; then
            gh api --silent --method PATCH "$issues/comments/${ids%%[!0-9]*}" --field body=@comment.md
          else
            gh api --silent --method POST "$issues/$NUMBER/comments" --field body=@comment.md
          fi

  # GitHub counts a skipped job as passed, so `plan` itself would let a fork's change through unseen.
  gate:
    needs: plan
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - name: Gate
        env:
          RESULT: ${{ needs.plan.result }}
        run: |
          if [ "$RESULT" = skipped ]; then
            echo "::error::A fork gets no credentials. Review its code, then push it to a branch of this repository."
          fi
          [ "$RESULT" = success ]
