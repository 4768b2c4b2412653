"""Checks on the arguments that users pass, made at the door."""

import operator
from collections.abc import Sequence
from typing import Any, TypeVar

from lodestar.errors import InputTypeError, InputValueError

MAX_PADDED_LENGTH = 1 << 24

Choice = TypeVar("Choice", bound=str)


def whole_number(name: str, value: Any, most: int = 2**64 - 1, *, least: int = 0) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise InputTypeError(f"{name} must be a whole number, not {value!r}.") from None
    if not least <= number <= most:
        raise InputValueError(f"{name} must be from {least} to {most:,}, not {number}.")
    return number


def one_of(name: str, value: object, choices: Sequence[Choice]) -> Choice:
    for choice in choices:
        if value == choice:
            return choice
    raise InputValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def is_left(direction: object) -> bool:
    return one_of("direction", direction, ("left", "right")) == "left"
