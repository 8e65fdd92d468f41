#!/usr/bin/env bash
# Compiles the CUDA kernels to PTX, and checks that it assembles without spills.
set -euo pipefail
cd "$(dirname "$0")/../kernels/cuda"
tools=$(../../scripts/toolbox.sh nvcc)
for module in kernels train; do
  "$tools/bin/nvcc" -ptx -arch=compute_70 -std=c++17 -O3 -fmad=false -Werror all-warnings \
    -ccbin "$tools/bin/x86_64-conda-linux-gnu-g++" -I "$tools/targets/x86_64-linux/include" "$module.cu" -o "$module.gen.ptx"
  for arch in sm_70 sm_80 sm_90; do
    "$tools/bin/ptxas" -arch=$arch --warn-on-spills --warning-as-error "$@" "$module.gen.ptx" -o /dev/null
  done
done
