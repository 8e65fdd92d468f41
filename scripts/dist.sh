#!/usr/bin/env bash
# Builds a release archive and a Python wheel for each platform, such as linux/amd64, in $DIST (default dist).
# The version is the one that Go reads from the checkout's tag or commit.
set -euo pipefail
cd "$(dirname "$0")/.."
mkdir -p "${DIST:=dist}"
dist=$(cd "$DIST" && pwd)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
export CGO_ENABLED=0
python=$(scripts/toolbox.sh wheel)/bin/python

build() { go build -buildvcs=auto -trimpath -ldflags=-s -o "$1/" ./cmd/evalgpu; }
build "$stage/host"
version=$("$stage/host/evalgpu" --version | awk '{ gsub(/[()]/, ""); print $NF }')

archives=()
for platform in "$@"; do
  name=evalgpu-$version-${platform/\//-}
  GOOS=${platform%/*} GOARCH=${platform#*/} build "$stage/$name"
  mkdir "$stage/$name/completions"
  for shell in bash zsh fish powershell; do
    "$stage/host/evalgpu" completion $shell >"$stage/$name/completions/evalgpu.$shell"
  done
  cp -R README.md LICENSE docs "$stage/$name"
  tar -C "$stage" -czf "$dist/$name.tar.gz" "$name"
  archives+=("$name.tar.gz")
  GOOS=${platform%/*} GOARCH=${platform#*/} "$python" -m build --wheel --no-isolation --outdir "$stage/wheels" . >/dev/null
done
for wheel in "$stage"/wheels/*.whl; do
  mv "$wheel" "$dist"
  archives+=("${wheel##*/}")
done
printf '%s\n' "${archives[@]/#/$dist/}"
cd "$dist"
if type sha256sum >/dev/null 2>&1; then sha256sum "${archives[@]}"; else shasum -a 256 "${archives[@]}"; fi >SHA256SUMS
