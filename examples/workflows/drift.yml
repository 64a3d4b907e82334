# Fails when the cluster differs from what was deployed. It changes nothing.
name: Drift

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions: {}

env:
  STACK: prod

jobs:
  drift:
    runs-on: ubuntu-latest
    timeout-minutes: 20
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
      - name: Drift
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          KUBECONFIG_TEXT: ${{ secrets.KUBECONFIG }}
          KUBECONFIG: ${{ runner.temp }}/kubeconfig
        run: |
          (umask 077 && printenv KUBECONFIG_TEXT > "$KUBECONFIG")
          .venv/bin/ringwright drift --stack "$STACK"
