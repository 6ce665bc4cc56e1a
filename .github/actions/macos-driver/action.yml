name: An OpenCL driver for macOS
description: Installs PoCL, since a hosted runner has no OpenCL device of its own.

runs:
  using: composite
  steps:
    - shell: bash
      run: |
        brew install pocl opencl-icd-loader coreutils
        {
          echo "CLTORCH_OPENCL_LIBRARY=$(brew --prefix opencl-icd-loader)/lib/libOpenCL.dylib"
          echo "OCL_ICD_VENDORS=$(brew --prefix)/etc/OpenCL/vendors"
        } >>"$GITHUB_ENV"
