"""The commands that use rules: predict, score, simplify and export."""

import csv
import io
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sxcs.cli import app

RULES = """\
if size > 2 and doors == "2" then label = "007"
if size > 3 and doors == "2" then label = "007"
if colour == red then label = "None"
else label = "none"
"""
TABLE = """\
name,size,doors,colour,label
a,3,2,blue,007
=b,1,5more,red,None
c,?,2,blue,none
d,-4,2,blue,007
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.txt").write_text(RULES.replace("red", '"red"'))
    Path("table.csv").write_text(TABLE)


def sxcs(line, status=0, **options):
    result = CliRunner().invoke(app, line, catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result


def rows(result):
    return list(csv.reader(io.StringIO(result.stdout)))


def test_version():
    assert sxcs("--version").stdout == f"sxcs {version('sxcs')}\n"


@pytest.mark.parametrize("model", ["rules.txt", "model.json"])
def test_predict_keeps_order_and_spelling(model):
    sxcs("simplify rules.txt --out model.json")
    assert sxcs(f"predict {model} table.csv").stdout == "prediction\n007\nNone\nnone\nnone\n"
    reordered = "colour;doors;size\nblue;2;2,5\n"
    assert sxcs(f"predict {model} -", input=reordered).stdout == "prediction\n007\n"


def test_text_rules_take_types_from_the_table():
    Path("rules.txt").write_text(RULES.replace('"2"', "2"))
    Path("table.csv").write_text(TABLE + "e,9,5more,blue,none\n")
    predictions = sxcs("predict rules.txt table.csv").stdout.split()[1:]
    assert predictions == ["007", "None", "none", "none", "none"]


def test_explain_and_keep():
    header, *body = rows(sxcs("predict rules.txt table.csv --explain --keep name,size"))
    assert header == ["name", "size", "explanation", "prediction"]
    assert "rule 1" in body[0][2] and "size is 3" in body[0][2]
    assert "default" in body[2][2] and "size is missing" in body[2][2]
    assert (body[1][0], body[3][1]) == ("'=b", "-4")


def test_labels_stay_text_in_a_spreadsheet():
    Path("rules.txt").write_text('if size > 2 then "=1+1"\nif size > 0 then "-"\nelse "@a,b"\n')
    assert rows(sxcs("predict rules.txt table.csv"))[1:4] == [["'=1+1"], ["-"], ["'@a,b"]]


def test_score_prints_rules_that_can_be_read_again():
    printed = sxcs("score rules.txt table.csv").stdout
    assert "accuracy: 75.0% on 4 rows of table.csv" in printed
    assert "decides 2 of 4 rows, accuracy 50.0%" in printed
    Path("again.txt").write_text(printed)
    assert sxcs("score again.txt table.csv").stdout == printed


def test_a_default_alone_is_a_model():
    Path("rules.txt").write_text('else label = "007"')
    assert "50.0% on 4 rows" in sxcs("score rules.txt table.csv").stdout


def test_blank_rows_are_not_passed_over_in_silence():
    result = sxcs("predict rules.txt -", input=TABLE.replace("c,", ",,,,\nc,"))
    assert (len(rows(result)), "blank rows" in result.stderr) == (5, True)


def test_formulas_are_scored_by_r_squared():
    Path("rules.txt").write_text("if x > 0 then y := 2 * x\nelse y := 0 - x\n")
    Path("table.csv").write_text("x,truth\n1,2\n2.5,5\n-3,3\n")
    assert "R²: 1.0000" in sxcs("score rules.txt table.csv --target truth").stdout
    assert "--target" in sxcs("score rules.txt table.csv", 1).stderr


def test_simplify_drops_the_redundant_rule():
    printed = sxcs("simplify rules.txt").stdout
    assert "size > 2" in printed and "size > 3" not in printed


def test_an_exported_module_predicts():
    sxcs("export rules.txt --to python --out exported.py")
    module = {}
    exec(Path("exported.py").read_text(), module)
    assert module["predict"]({"size": 3, "doors": "2", "colour": "blue"}) == "007"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict rules.txt absent.csv", "absent.csv: No such file"),
        ("predict absent.json table.csv", "absent.json: No such file"),
        ("predict rules.txt .", "directory"),
        ("export table.csv", "is a table"),
        ("export broken.json", "damaged"),
        ("export rules.txt --to cobol", "cobol"),
        ("predict rules.txt narrow.csv", "no column 'doors'"),
        ("predict rules.txt table.csv --keep nmae", "no column 'nmae'"),
        ("predict rules.txt table.csv --out table.csv", "overwrite"),
        ("predict rules.txt table.csv --out absent/out.csv", "cannot write"),
        ("predict rules.txt table.csv --primitives broken.py", "line 2: ZeroDivisionError"),
        ("predict rules.txt table.csv --primitives plain.py", "defines no primitives"),
        ("predict rules.txt table.csv --decimal x", "--decimal"),
        ("predict rules.txt table.csv --encoding x", "--encoding"),
    ],
)
def test_bad_input_gets_one_message(line, message):
    Path("broken.json").write_text('{"format": "sx')
    Path("narrow.csv").write_text("size,colour\n1,red\n")
    Path("broken.py").write_text("import math\n1 / 0\n")
    Path("plain.py").write_text("def f(x): return x\n")
    result = sxcs(line, 1)
    assert message in result.stderr
    assert (result.stdout, len(result.stderr.splitlines())) == ("", 1)
    assert Path("table.csv").read_text() == TABLE


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "sxcs", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_light_commands_skip_heavy_imports():
    sxcs("simplify rules.txt --out model.json")
    learning = {"numba", "sympy", "sklearn", "gymnasium", "matplotlib"}
    assert imported("--help") & {*learning, "pandas", "typer"} == {"typer"}
    assert imported("predict", "model.json", "table.csv") & {*learning, "pandas"} == {"pandas"}


def test_a_closed_pipe_is_quiet():
    command = [sys.executable, "-m", "sxcs", "predict", "rules.txt", "table.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
