"""ZCSM (Cliff and Ross 1994): ZCS with a register, whose writes it explores like any action."""

from typing import Any

from . import zcs

SETTINGS: dict[str, Any] = zcs.SETTINGS | {"register_bits": 1, "register_search": "xcsm"}
