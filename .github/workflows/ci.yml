# This workflow has been linted with actionlint, and has never been run.
name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-22.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
      - name: Package the rocks
        run: |
          scripts/package
          scripts/package --source
      - uses: actions/upload-artifact@v4
        with:
          name: release-rocks
          path: dist/*.rock
      - name: Keep busted for Windows, which has no package of it
        run: cp -RL /usr/share/lua/5.1 busted
      - uses: actions/upload-artifact@v4
        with:
          name: busted
          path: busted

  macos:
    runs-on: macos-14
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: scripts/setup test
      - uses: ./.github/actions/macos-driver
      - run: scripts/test

  # Every system's archive and wheel is built on Debian 12, where the cross builds were developed.
  package:
    runs-on: ubuntu-24.04
    container: rust:1-bookworm
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        system: [linux-x86_64, linux-aarch64, windows-x86_64, macos-arm64]
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/setup cross
      - run: scripts/package --target ${{ matrix.system }}
      - uses: actions/upload-artifact@v4
        with:
          name: release-${{ matrix.system }}
          path: dist

  # Each wheel is then tested on its own system.
  wheel:
    needs: [package, linux]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: linux-x86_64, runner: ubuntu-22.04 }
          - { system: linux-aarch64, runner: ubuntu-24.04-arm }
          - { system: windows-x86_64, runner: windows-2022 }
          - { system: macos-arm64, runner: macos-14 }
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@v4
        with:
          name: release-${{ matrix.system }}
          path: dist
      - uses: actions/download-artifact@v4
        with:
          name: busted
          path: busted
      # On x86-64 the driver comes from the wheel's extra.
      - if: matrix.system == 'linux-aarch64'
        run: sudo apt-get update && sudo apt-get install -y pocl-opencl-icd
      - if: matrix.system == 'macos-arm64'
        uses: ./.github/actions/macos-driver
      - name: Install the wheel and train with it
        run: |
          wheel="$(ls dist/*.whl)[intel]"
          packaging/check-wheel "$wheel"
          python -m pip install "$wheel"
      - run: th -l clnn -e "cltorch.test() clnn.test()"
      - run: th spec/portability/specs.lua spec/clnn spec/cltorch spec/companions spec/runtime spec/standalone
        env:
          LUA_PATH: ./?.lua;./busted/?.lua;./busted/?/init.lua

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [linux, macos, wheel]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: release-*
          merge-multiple: true
          path: dist
      - name: Attach everything to the tag's release
        run: |
          test -f "dist/cltorch-${GITHUB_REF_NAME#v}-linux-x86_64.tar.gz"
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --notes "See CHANGELOG.md." dist/*
        env:
          GH_TOKEN: ${{ github.token }}
