#!/usr/bin/env bash
# Builds regscore and times it beside its peers. Arguments go to compare.py; try --help.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$here/../..
venv=$root/target/peers/venv
cargo build --quiet --release --locked --manifest-path "$root/Cargo.toml" --package regscore
[ -d "$venv" ] || python3 -m venv "$venv"
"$venv/bin/pip" install --quiet --requirement "$here/requirements.txt"
exec "$venv/bin/python" "$here/compare.py" --binary "$root/target/release/regscore" --data "$root/target/peers/data" "$@"
