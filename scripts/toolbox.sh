#!/usr/bin/env bash
# Prints the folder of a set of tools, installing it from conda-forge on first use.
set -euo pipefail
case "${1:-}" in
  cuda-headers) packages=(cuda-version=12.9 cuda-driver-dev_linux-64 cuda-cudart-dev_linux-64) ;;
  cuda13-headers) packages=(cuda-version=13.0 cuda-driver-dev_linux-64 cuda-cudart-dev_linux-64) ;;
  nvcc) packages=(cuda-version=12.0 cuda-cudart-dev_linux-64 cuda-nvcc-tools=12.0.76 cuda-nvcc-dev_linux-64 gxx_linux-64=12) ;;
  nvdisasm) packages=(cuda-nvdisasm=12.2) ;;
  lint) packages=(golangci-lint=2.12.2 ruff mypy python=3.12 numpy) ;;
  peers) packages=(python=3.12 numpy scipy onnx onnxscript onnxruntime safetensors 'pytorch=*=cpu*') ;;
  wheel) packages=(python=3.10 numpy pip python-build hatchling hatch-vcs) ;;
  notebook) packages=(python=3.12 numpy scipy pandas onnx 'pytorch=*=cpu*' nbclient ipykernel) ;;
  *) echo "usage: $0 cuda-headers|cuda13-headers|nvcc|nvdisasm|lint|peers|wheel|notebook" >&2; exit 2 ;;
esac
folder=${EVALGPU_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/evalgpu}/$1
if [ "$(cat "$folder/.packages" 2>/dev/null)" != "${packages[*]}" ]; then
  conda=$(command -v micromamba || command -v mamba || command -v conda) ||
    { echo "$1 comes from conda-forge: install micromamba, mamba or conda first" >&2; exit 1; }
  rm -rf "$folder"
  "$conda" create -y -q -p "$folder" --override-channels -c conda-forge "${packages[@]}" >&2
  echo "${packages[*]}" >"$folder/.packages"
fi
echo "$folder"
