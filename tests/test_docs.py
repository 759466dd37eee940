"""The README and the manual run as written, each page in order in a folder of its own."""

import inspect
import re
import shlex
import warnings
from itertools import pairwise
from pathlib import Path

import pytest
from typer.testing import CliRunner

import sxcs
from sxcs.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SELF_CONTAINED = ("README.md", "tutorial.md", "decisions.md")
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)
FILE = re.compile(r"\.(csv|tsv|xlsx|parquet|json|py|txt)$")
WRITES = ("--out", "--curves", ">")
LONG = ("reproduce", "benchmark")


def run_commands(block):
    """Run the `sxcs` lines whose files exist, here or in the repository; say how many did not."""
    skipped = 0
    for line in block.replace("\\\n", " ").splitlines():
        program, *words = shlex.split(line, comments=True) or [""]
        if Path(program).name != "sxcs" or words[0] in LONG:
            continue
        words = [str(ROOT / w) if FILE.search(w) and (ROOT / w).exists() else w for w in words]
        reads = [word for flag, word in pairwise(words) if flag not in WRITES]
        if not all(Path(word).exists() for word in reads if FILE.search(word)):
            skipped += 1
            continue
        end = min([at for at, word in enumerate(words) if word in (">", "|")], default=len(words))
        result = CliRunner().invoke(app, words[:end], catch_exceptions=False)
        assert result.exit_code == 0, f"{line}\n{result.output}"
        if words[end : end + 1] == [">"]:
            Path(words[end + 1]).write_text(result.stdout, encoding="utf-8")
    return skipped


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_as_written(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        if language == "python":
            above = "\n" * text.count("\n", 0, block.start(2))  # So that line numbers are right.
            with warnings.catch_warnings(action="error", category=DeprecationWarning):
                exec(compile(above + code, page, "exec"), names)
        else:
            skipped = run_commands(code)
            assert not (skipped and page.name in SELF_CONTAINED), "this page makes its own files"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", [name for name in sxcs.__all__ if name[0].isupper()])
def test_help_explains_each_argument_of_a_public_class(name):
    public = getattr(sxcs, name)
    arguments = inspect.signature(public.__init__).parameters.keys() - {"self", "args", "kwargs"}
    assert arguments <= set(re.findall(r"\w+", public.__doc__))
