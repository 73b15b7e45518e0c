#!/bin/sh
# Runs the Rust tests, then the Python tests on a debug build in ./.venv. Needs Rust and Python 3.11+.
#
#   ./test.sh          the usual tests
#   ./test.sh --all    also the polars feature, Spark (needs Java 17), the page (Chromium) and S3 (SeaweedFS)
set -eu
cd "$(dirname "$0")"

case "$*" in
    "") features="" group=test markers="not spark and not browser and not servers" ;;
    --all) features=regscore/polars group=all markers="" ;;
    *) echo "usage: ./test.sh [--all]" >&2; exit 2 ;;
esac

# First, so that a Python that won't do is found out before the long build.
python3 -c 'import sys; sys.version_info >= (3, 11) or sys.exit("python3 must be 3.11 or later")'
[ -x .venv/bin/pip ] || python3 -m venv .venv
export VIRTUAL_ENV="$PWD/.venv" PATH="$PWD/.venv/bin:$PATH"
# maturin refuses to choose between two environments.
unset CONDA_PREFIX
pip install --quiet 'pip>=25.1'
pip install --quiet --group "$group"

cargo test --locked --features "$features"
maturin develop --locked
pytest -m "$markers"
