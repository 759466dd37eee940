"""Seeded random rule sets and tables, and ways to run their exports."""

import math
import shutil
import sqlite3
import subprocess

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from random_trees import VARIABLES, random_condition, random_number, random_rows

from sxcs.primitives.types import Boolean
from sxcs.rules.ruleset import Rule, RuleSet


def random_rule_set(rng, formulas=False, **options):
    def outcome():
        return random_number(rng) if formulas else "abc"[rng.integers(3)]

    conditions = [random_condition(rng, **options) for _ in range(rng.integers(6))]
    return RuleSet(tuple(Rule(c, outcome()) for c in conditions), outcome(), VARIABLES)


def random_table(rng, rows=300):
    inputs = random_rows(rng, rows)
    table = pd.DataFrame(inputs.columns)
    table["colour"] = table["colour"].map(dict(enumerate(inputs.vocabulary)))
    return table


def gaps_as_none(values):
    return [None if value != value else value for value in values]


def run_python(rules, table):
    module = {}
    exec(rules.export("python"), module)
    # A gap is in turn NaN, None and an absent key.
    rows = table.to_dict("records")
    rows[1::3] = [{k: None if pd.isna(v) else v for k, v in r.items()} for r in rows[1::3]]
    rows[2::3] = [{k: v for k, v in r.items() if not pd.isna(v)} for r in rows[2::3]]
    return gaps_as_none(map(module["predict"], rows))


def run_sqlite(rules, table):
    connection = sqlite3.connect(":memory:")
    table.to_sql("t", connection, index=False)
    answers = [row[0] for row in connection.execute(f"SELECT {rules.export('sql')} FROM t")]
    connection.close()
    return answers


_DUCKDB = duckdb.connect(config={"threads": 1})


def run_duckdb(rules, table):
    """Every other gap among the floats is a true NaN, which DuckDB does not take for NULL."""
    columns = {}
    for name, column in table.items():
        null = column.isna().to_numpy() & (np.arange(len(table)) % 2 == 0)
        floats = column.dtype.kind == "f"
        columns[name] = pa.array(column.to_numpy(), mask=null) if floats else pa.array(column)
    _DUCKDB.register("t", pa.table(columns))
    return [row[0] for row in _DUCKDB.execute(f"SELECT {rules.export('sql')} FROM t").fetchall()]


def run_c(rules, table, folder):
    if shutil.which("cc") is None:
        pytest.skip("no C compiler")

    def cell(value):
        return "".join(f"\\{byte:03o}" for byte in value.encode()).join('""')

    def column(variable):
        values = table[variable.name]
        if variable.ret is Boolean or pd.api.types.is_numeric_dtype(values):
            return ["NAN" if pd.isna(v) else float(v).hex() for v in values]
        return ["NULL" if pd.isna(v) else cell(v) for v in values]

    columns = [column(variable) for variable in rules.used_variables] or [["0"] * len(table)]
    rows = ",".join("{" + ",".join(row) + "}" for row in zip(*columns, strict=True))
    text = isinstance(rules.default, str)
    show = 'printf("%s%c", answer, 0)' if text else 'printf("%.17g%c", (double)answer, 0)'
    main = f"""
#include <stdio.h>
static const struct row rows[] = {{{rows}}};
int main(void) {{
    for (int i = 0; i < {len(table)}; i++) {show.replace("answer", "predict(rows + i)")};
}}
"""
    (folder / "rules.c").write_text(rules.export("c") + main)
    flags = ["-std=c99", "-Wall", "-Werror", "-Wno-tautological-compare", "-Wno-address"]
    subprocess.run(["cc", *flags, "rules.c", "-o", "rules", "-lm"], cwd=folder, check=True)
    output = subprocess.run([folder / "rules"], capture_output=True, check=True).stdout
    answers = output.decode().split("\0")[:-1]
    return answers if text else [None if math.isnan(float(a)) else float(a) for a in answers]


def assert_exports_agree(rules, table, folder=None):
    """Runs the C export too if there is a folder to compile it in."""
    expected = gaps_as_none(rules.predict(table).tolist())
    if any(getattr(node, "name", "") == "log" for tree in rules.trees for node in tree):
        # Libraries round logarithms differently.
        expected = [pytest.approx(e, rel=1e-12) if type(e) is float else e for e in expected]
    assert run_python(rules, table) == expected, rules
    assert run_sqlite(rules, table) == expected, rules
    assert run_duckdb(rules, table) == expected, rules
    if folder:
        assert run_c(rules, table, folder) == expected, rules
