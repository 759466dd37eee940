#!/bin/sh
# Install the lowest versions that pyproject.toml allows in a throwaway venv, and test a sample.
set -eu
cd "$(dirname "$0")/.."
venv=$(mktemp -d)
trap 'rm -rf "$venv"' EXIT
python3 -m venv "$venv"
"$venv/bin/python" - > "$venv/lowest.txt" <<'PYTHON'
import tomllib

with open("pyproject.toml", "rb") as file:
    project = tomllib.load(file)["project"]
extras = [project["optional-dependencies"][name] for name in ("report", "sql", "cluster")]
print("\n".join(sum(extras, project["dependencies"])).replace(">=", "=="))
PYTHON
"$venv/bin/pip" install -q -r "$venv/lowest.txt" . duckdb pytest
"$venv/bin/sxcs" --help > /dev/null
"$venv/bin/pytest" -q tests/data tests/cli/test_fit.py tests/cli/test_reading.py \
    tests/cli/test_run.py tests/primitives/test_deap.py tests/primitives/test_shipped.py \
    tests/test_old_files.py
