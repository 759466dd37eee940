"""`sxcs run log:PATH`: rules from a file of logged steps."""

import json
from pathlib import Path
from typing import Any

from ..agents.xcs import XCS
from ..primitives.errors import InputError
from .reading.layout import Layout
from .reading.tables import Table

OPTIONS = ("action", "reward", "sensors")


def learn_from_log(
    path: Path,
    options: dict[str, Any],
    settings: dict[str, Any],
    max_rules: int | None,
    out: Path | None,
    as_json: bool,
) -> None:
    """`options` name columns: the action's, the reward's, and the sensors' with commas between."""
    if unknown := options.keys() - set(OPTIONS):
        raise InputError(
            f"a log has no option {min(unknown)!r}. Its options are {', '.join(OPTIONS)}."
        )
    table = Table(path, Layout())
    action, reward = (table.find(str(options.get(role, role))) for role in OPTIONS[:2])
    sensors = table.find_all([str(options["sensors"])]) if "sensors" in options else None
    frame = table.features([], [], [reward])
    agent = XCS.from_log(frame, action=action, reward=reward, sensors=sensors, **settings)
    rules = agent.rules(max_rules)
    try:
        if out:
            agent.save(out, max_rules)
    finally:
        figures = {"rows": len(frame), "rules": len(rules), "nodes": rules.size, "text": str(rules)}
        remark = f"# From {len(frame):,} logged steps. A log cannot say how the rules would score."
        print(json.dumps(figures) if as_json else f"{rules}\n{remark}")
