#!/usr/bin/env bash
# Installs the last commit's Python package as users do, in fresh environments outside the checkout,
# and tests it with no Go on the path: the wheel on the oldest Python with NumPy alone, and beside
# SciPy, PyTorch and Jupyter; and `pip install` from a git URL. With the argument speed, it times the wheel.
set -euo pipefail
cd "$(dirname "$0")/.."
oldest=$(scripts/toolbox.sh wheel)/bin/python
full=$(scripts/toolbox.sh notebook)/bin/python
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone --quiet --no-tags . "$work/clone"
git -C "$work/clone" tag v0.99.0
cd "$work"
unset PYTHONPATH EVALGPU_COMMAND

# install NAME PYTHON SOURCE: the dependencies come from the toolbox, and nothing from a package index.
install() {
  "$2" -m venv --without-pip --system-site-packages "$1"
  "$1/bin/python" -m pip install --quiet --no-index --no-build-isolation --root-user-action ignore "$3"
}
inside() { PATH=$work/$1/bin "$work/$1/bin/$2" "${@:3}"; }

make --silent -C clone dist PLATFORMS="$(go env GOOS)/$(go env GOARCH)" >/dev/null
install full "$full" clone/dist/evalgpu-0.99.0-*.whl
if [ "${1:-}" = speed ]; then
  cp clone/python/speed.py .
  inside full python speed.py
  exit
fi
install oldest "$oldest" clone/dist/evalgpu-0.99.0-*.whl
inside oldest python -m unittest discover --buffer -s clone/python/tests -p test_numpy.py
inside full python -m unittest discover --buffer -s clone/python/tests -p test_extras.py

install git "$oldest" "git+file://$work/clone"
inside git evalgpu --version | grep 'version v0.99.0'
inside git python -c 'import evalgpu; assert evalgpu.eval(target="x^2", N=2, L=2).sup.upper < 0.1'
echo "ok: the wheel, and pip install from git"
