"""A program written against a release keeps working: its names, arguments and flags all stay."""

import json
from pathlib import Path

import pytest
from surface import surface

import sxcs

RELEASES = sorted((Path(__file__).parent / "fixtures").glob("surface-*.json"))
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
NOW = surface(("sxcs", "sxcs.primitives", "sxcs.problems"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def released(request):
    return json.loads(request.param.read_text())


def test_names_and_arguments_stay(released):
    assert set(released["names"]) <= set(NOW["names"])
    for name, before in released["names"].items():
        now = NOW["names"][name]
        places = [argument[0] for argument in before if argument[1] in POSITIONAL]
        assert [a[0] for a in now if a[1] in POSITIONAL][: len(places)] == places, name
        defaults = {title: default for title, kind, default in now if "VAR_" not in kind}
        open_ended = any(kind == "VAR_KEYWORD" for _, kind, _ in now)
        for title, kind, default in before:
            if kind == "VAR_KEYWORD":
                assert open_ended, name
            elif title in defaults or not open_ended:
                assert default in ("required", defaults.pop(title)), f"{name}: {title}"
        assert "required" not in defaults.values(), name


def test_commands_and_flags_stay(released):
    for command, flags in released["commands"].items():
        now = NOW["commands"][command]
        assert {flag: now.get(flag, [None])[0] for flag in flags} == {
            flag: kind for flag, (kind, _) in flags.items()
        }
        assert all(flags.get(flag, [0, 0])[1] for flag, (_, needed) in now.items() if needed)
    assert set(released["experiments"]) <= set(NOW["experiments"])


def test_every_value_of_every_parameter_stays(released):
    for name, values in released["parameters"].items():
        for value in values:
            preset = "default" if value == "confidence" else "classic"
            agent = sxcs.XCS.for_problem("multiplexer-6", preset=preset, **{name: value})
            assert getattr(agent.parameters, name) == value
