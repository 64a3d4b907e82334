# Deploys what was merged.
name: Up

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions: {}

# One at a time, and never cancelled halfway.
concurrency:
  group: up
  cancel-in-progress: false

env:
  STACK: prod

jobs:
  up:
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    # Nodes join and restart one after another, which takes time.
    timeout-minutes: 360
    # Limit this environment to the branch main.
    environment: production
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
      - name: Up
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          KUBECONFIG_TEXT: ${{ secrets.KUBECONFIG }}
          KUBECONFIG: ${{ runner.temp }}/kubeconfig
        run: |
          (umask 077 && printenv KUBECONFIG_TEXT > "$KUBECONFIG")
          pulumi up --stack "$STACK" --yes --non-interactive
