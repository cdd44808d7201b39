# Tests every change. A tag such as v1.2.3 also publishes the packages that passed, by trusted publishing.
name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  # Pinned, so that a new clippy lint cannot block a release.
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  test:
    name: Node ${{ matrix.node }} on ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, node: 20 }
          - { runner: ubuntu-24.04, node: latest }
          - { runner: macos-15, node: 22 }
          - { runner: windows-2025, node: 22 }
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: ${{ matrix.node }}
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - uses: Swatinem/rust-cache@v2
      - run: npm test

  git-install:
    name: Install from git
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - run: |
          mkdir "$RUNNER_TEMP/plugin" && cd "$RUNNER_TEMP/plugin"
          npm install --allow-git=root "git+file://$GITHUB_WORKSPACE"
          CODEX_PAIR_BACKEND=native node --print 'require("codex-pair-state").backendInfo()'

  dependencies:
    name: Licences and bans
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
      - uses: EmbarkStudios/cargo-deny-action@v2
        with:
          rust-version: ${{ env.RUSTUP_TOOLCHAIN }}
          command: check licenses bans sources

  # No cache here: what gets published is built from the source alone.
  package:
    name: Package for ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: linux-arm64-gnu, runner: ubuntu-24.04-arm }
          - { platform: linux-arm64-musl, runner: ubuntu-24.04-arm }
          - { platform: linux-x64-gnu, runner: ubuntu-24.04 }
          - { platform: linux-x64-musl, runner: ubuntu-24.04 }
          - { platform: win32-arm64-msvc, runner: windows-11-arm }
          - { platform: win32-x64-msvc, runner: windows-2025 }
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 22
          package-manager-cache: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - name: Install the linker
        if: runner.os == 'Linux'
        run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install cargo-zigbuild==0.24.1 ziglang==0.17.1
          echo "$RUNNER_TEMP/zig/bin" >> "$GITHUB_PATH"
      - run: npm run release -- --platform ${{ matrix.platform }}
      - name: Test the addon that was packed
        if: ${{ !endsWith(matrix.platform, '-musl') }}
        run: npm test -- --built
      - name: Test the addon that was packed, on Alpine
        if: endsWith(matrix.platform, '-musl')
        run: docker run --rm --init --volume "$PWD:/package" --workdir /package node:22-alpine npm test -- --built
      - uses: actions/upload-artifact@v7
        with:
          name: addon-${{ matrix.platform }}
          path: target/packages/codex-pair-state-${{ matrix.platform }}-*.tgz
          if-no-files-found: error
          overwrite: true
      - if: matrix.platform == 'linux-x64-gnu'
        uses: actions/upload-artifact@v7
        with:
          name: main
          path: target/packages/codex-pair-state-[0-9]*.tgz
          if-no-files-found: error
          overwrite: true

  publish:
    name: Publish
    if: github.ref_type == 'tag'
    needs: [test, dependencies, package]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    environment: npm
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v7
      # Trusted publishing needs npm 11.5.1, and this Node brings a later one.
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          package-manager-cache: false
      - uses: actions/download-artifact@v8
        with:
          path: target/packages
          merge-multiple: true
      - run: node scripts/publish.js "$GITHUB_REF_NAME" target/packages
