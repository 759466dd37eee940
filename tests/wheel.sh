#!/usr/bin/env bash
# Install the wheel in dist/ away from the checkout, and learn and predict with it there.
set -euo pipefail
cd "$(dirname "$0")/.."

elsewhere=$(mktemp -d)
trap 'rm -rf "$elsewhere"' EXIT
"${PYTHON:-python3}" -m venv "$elsewhere/venv"
"$elsewhere/venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile dist/*.whl

cd "$elsewhere"
{
  echo "size,label"
  for size in $(seq 60); do
    echo "$((size % 20)),$( ((size % 20 > 9)) && echo large || echo small)"
  done
} > sizes.csv
venv/bin/sxcs fit sizes.csv --target label --out model.json
diff <(venv/bin/sxcs predict model.json sizes.csv | tail -n +2 | awk -F, '{print $NF}') \
  <(tail -n +2 sizes.csv | cut -d, -f2)
echo "The wheel installs, learns and predicts."
