name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  electron:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          check-latest: true
          cache: npm
      - name: Allow user namespaces, which bubblewrap and Chromium's sandbox need
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm ci
      # Naming the binary keeps the tests from falling back to a browser.
      - name: Download Electron
        run: |
          node node_modules/electron/install.js
          electron="$(node -p "require('electron')")"
          echo "WARRANT_ELECTRON=$electron" >> "$GITHUB_ENV"
      - run: xvfb-run --auto-servernum npm test
      - uses: actions/upload-artifact@v6
        if: failure()
        with:
          name: test-results
          path: test-results
          if-no-files-found: ignore

  # The rest of the suite is written for Linux.
  main-job:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-15, windows-2025]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 20
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          check-latest: true
          cache: npm
      - run: npm ci
      - name: Download Electron
        run: |
          node node_modules/electron/install.js
          electron="$(node -p "require('electron')")"
          echo "WARRANT_ELECTRON=$electron" >> "$GITHUB_ENV"
      - run: npm run build
      - name: Say whether the sandbox works, and if not, why
        run: node bin/warrant.js doctor
        continue-on-error: true
      - run: npx playwright test e2e/system.spec.ts
      - uses: actions/upload-artifact@v6
        if: failure()
        with:
          name: test-results-${{ matrix.system }}
          path: test-results
          if-no-files-found: ignore
