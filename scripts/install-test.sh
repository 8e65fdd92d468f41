#!/usr/bin/env bash
# Installs the last commit as users do, outside the checkout, and tries each result:
# a release archive, `go install` from a git URL, and the library in another module.
set -euo pipefail
cd "$(dirname "$0")/.."
module=$(go list -m)
version=v0.99.0
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone --quiet --no-tags . "$work/clone"
git -C "$work/clone" tag $version
cd "$work"

fail() { echo "FAIL: $*" >&2; exit 1; }
expect() {
  local want=$1 got
  shift
  got=$("$@") || fail "$* ended with status $?"
  [[ $got == *"$want"* ]] || fail "$* printed no '$want': $got"
}
try() {
  expect "version $version" "$1" --version
  expect '"proof": "construction"' "$1" eval --target 'sin(2*pi*x1)*cos(pi*x2)' -N 16 -L 8 --json --plot error.png
  expect 'complete -o' "$1" completion bash
  expect sweep "$1" __completeNoDesc sw 2>/dev/null
  echo "ok: $2"
}

make --silent -C clone dist PLATFORMS="$(go env GOOS)/$(go env GOARCH)" >/dev/null
(cd clone/dist && sha256sum --quiet --check SHA256SUMS)
mkdir unpacked
tar -xzf clone/dist/*.tar.gz -C unpacked --strip-components=1
[ -s unpacked/LICENSE ] && [ -s unpacked/completions/evalgpu.zsh ] || fail "the archive lacks files"
try unpacked/evalgpu "the release archive"

# The made-up version must not stay in the user's module cache, so that cache only serves
# as a proxy for the dependencies, which it has verified already.
GOPROXY=file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)
export GOPROXY GOMODCACHE=$work/modules GOSUMDB=off GOFLAGS='-trimpath -modcacherw' CGO_ENABLED=0
export GOPRIVATE=$module GIT_ALLOW_PROTOCOL=file
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=url.file://$work/clone.insteadOf GIT_CONFIG_VALUE_0=https://$module
quietly() { "$@" 2>"$work/log" || fail "$*: $(cat "$work/log")"; }
GOBIN=$work/bin quietly go install "$module/cmd/evalgpu@$version"
try bin/evalgpu "go install"

mkdir example
cd example
awk '/^```go/ { block = ""; inside = 1; next }
     /^```/ && inside { inside = 0; if (block ~ /package main/) { printf "%s", block; exit } }
     inside { block = block $0 "\n" }' ../clone/docs/library.md >main.go
[ -s main.go ] || fail "docs/library.md has no complete program"
quietly go mod init example
quietly go mod edit -require "$module@v0.0.0" -replace "$module=$work/clone"
quietly go mod tidy
output=$(quietly go run .)
grep --quiet --fixed-strings "prints \`$output\`" ../clone/docs/library.md || fail "the library's example printed $output, which its page does not say"
echo "ok: the library's example"
