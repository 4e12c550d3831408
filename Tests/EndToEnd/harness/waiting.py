"""Waiting for a condition rather than for a time."""

import time
from collections.abc import Callable
from typing import TypeVar

Value = TypeVar("Value")

# Only a failing test waits this long, so it can allow for a busy machine.
PATIENCE = 30.0


def wait_for(condition: Callable[[], Value | None], what: str, timeout: float = PATIENCE) -> Value:
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(0.02)
    return value
