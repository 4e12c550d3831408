"""Holds traffic to docs/protocol.schema.json, and that of locationd-places to docs/places.schema.json."""

import collections
import json
from collections.abc import Hashable
from typing import Any

import jsonschema  # type: ignore[import]

from .programs import PROJECT

SCHEMA = json.loads((PROJECT / "docs/protocol.schema.json").read_text())
PLACES = json.loads((PROJECT / "docs/places.schema.json").read_text())
# Validating takes far longer than a message does, so each shape is looked at only this often.
LOOKS = 3
WORDS = {"type", "op", "event", "state", "code", "topic", "quality", "system", "authorization"}

_seen: collections.Counter[Hashable] = collections.Counter()


def faults(line: Any, definition: str, schema: dict[str, Any] = SCHEMA) -> list[str]:
    """What keeps this from being a `request`, a `message`, or whatever else the schema defines."""
    validator = jsonschema.Draft202012Validator({"$defs": schema["$defs"], "$ref": f"#/$defs/{definition}"})
    return [f"{list(error.path)}: {error.message}" for error in validator.iter_errors(line)]


def check(line: dict[str, Any], schema: dict[str, Any] = SCHEMA) -> None:
    shape = (schema["title"], _shape(line))
    _seen[shape] += 1
    if _seen[shape] > LOOKS:
        return
    line = _shortened(line)
    if faults(line, "message" if "type" in line else "request", schema):
        kind = {None: "{op}Request", "reply": "{op}Reply"}.get(line.get("type"), "{type}Message").format(**line)
        why = faults(line, kind, schema) if kind in schema["$defs"] else f"it has no {kind}"
        raise AssertionError(f"the schema of the {schema['title']} does not allow {line}: {why}")


def _shape(value: Any) -> Hashable:
    if isinstance(value, dict):
        return tuple((key, item if key in WORDS else _shape(item)) for key, item in value.items())
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return frozenset(map(_shape, value))
    return type(value).__name__


def _shortened(value: Any) -> Any:
    """One object of each shape in a list, and the start of any other list."""
    if isinstance(value, dict):
        return {key: _shortened(item) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    kept = {_shape(item): item for item in value}.values() if value and isinstance(value[0], dict) else value[:4]
    return [_shortened(item) for item in kept]
