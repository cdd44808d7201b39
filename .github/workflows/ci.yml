# Tests every change. A tag such as v1.2.3 also publishes the packages that passed, with provenance.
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
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
      - uses: Swatinem/rust-cache@v2
      - run: npm test

  dependencies:
    name: Licences and bans
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
      - uses: EmbarkStudios/cargo-deny-action@v2
        with:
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
          - { platform: win32-x64-msvc, runner: windows-2025 }
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false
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
      - uses: actions/upload-artifact@v4
        with:
          name: addon-${{ matrix.platform }}
          path: target/packages/codex-pair-state-${{ matrix.platform }}-*.tgz
          if-no-files-found: error
      - if: matrix.platform == 'linux-x64-gnu'
        uses: actions/upload-artifact@v4
        with:
          name: main
          path: target/packages/codex-pair-state-[0-9]*.tgz
          if-no-files-found: error

  publish:
    name: Publish
    if: github.ref_type == 'tag'
    needs: [test, dependencies, package]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    environment: npm
    permissions:
      id-token: write
    steps:
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      # The addons go first, since the main package depends on them. A second run skips what the first published.
      - name: Publish the addons, then the main package
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          version=${GITHUB_REF_NAME#v}
          main=codex-pair-state-$version.tgz
          [[ -f $main ]] || { echo "The tag says $version, and package.json does not." >&2; exit 1; }
          addons=$(tar -xOf "$main" package/package.json | jq -r '.optionalDependencies | keys[]')
          for name in $addons; do ls "$name-$version.tgz"; done

          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken=$NPM_TOKEN"
          if [[ $version == *-* ]]; then tag=next; else tag=latest; fi
          for name in $addons codex-pair-state; do
            [[ $(npm view "$name@$version" version 2>/dev/null) == "$version" ]] ||
              npm publish "./$name-$version.tgz" --provenance --access public --tag "$tag"
          done
