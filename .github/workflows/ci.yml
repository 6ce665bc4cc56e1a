# This workflow has been linted with actionlint, and has never been run.
name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    # An old system, so that the archive asks for an old C library.
    runs-on: ubuntu-22.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
      - run: scripts/package
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: dist

  macos:
    runs-on: macos-14
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: scripts/setup test
      - run: scripts/package
      - uses: actions/upload-artifact@v4
        with:
          name: macos
          path: dist
      - name: Use PoCL, as the runner has no OpenCL device of its own
        run: |
          brew install pocl opencl-icd-loader coreutils
          {
            echo "CLTORCH_OPENCL_LIBRARY=$(brew --prefix opencl-icd-loader)/lib/libOpenCL.dylib"
            echo "OCL_ICD_VENDORS=$(brew --prefix)/etc/OpenCL/vendors"
          } >>"$GITHUB_ENV"
      - run: scripts/test

  windows:
    runs-on: windows-2022
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: ilammy/msvc-dev-cmd@v1
      - uses: luarocks/gh-actions-lua@v10
        with:
          luaVersion: luajit-2.1
      - uses: luarocks/gh-actions-luarocks@v5
      - name: Build and install the rocks
        shell: bash
        run: |
          for rock in cltorch clnn cltorch-companions cltorch-standalone; do
            luarocks make "rockspecs/$rock-scm-1.rockspec"
          done
      - name: Package them
        shell: bash
        run: |
          mkdir dist && cd dist
          for rock in cltorch clnn cltorch-companions cltorch-standalone; do luarocks pack "$rock"; done
      - uses: actions/upload-artifact@v4
        with:
          name: windows
          path: dist
      - name: Install Intel's CPU runtime
        run: |
          pip install --prefix intel intel-opencl-rt
          $driver = Get-ChildItem intel -Recurse -Filter intelocl64.dll | Select-Object -First 1
          Add-Content $env:GITHUB_PATH $driver.DirectoryName
          Add-Content $env:GITHUB_ENV "OCL_ICD_FILENAMES=$($driver.FullName)"
      - run: cargo test --locked
      # The specs need a Unix shell.
      - run: lua -l clnn -e "cltorch.test() clnn.test()"
