"""Typed reading of JSON, with errors that name the place."""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from lodestar.errors import InvalidTokenizerError

T = TypeVar("T")


def invalid(place: str, problem: str) -> InvalidTokenizerError:
    return InvalidTokenizerError(f"{place}: {problem}. Correct it, or get the file again from its publisher.")


def _mismatch(place: str, error: msgspec.ValidationError) -> InvalidTokenizerError:
    problem, _, path = str(error).partition(" - at `$")
    return invalid(place + path.removesuffix("`"), problem[0].lower() + problem[1:])


def decode(
    data: bytes | msgspec.Raw, kind: type[T], place: str, float_hook: Callable[[str], float] | None = None
) -> T:
    try:
        return msgspec.json.Decoder(kind, float_hook=float_hook).decode(data)
    except msgspec.ValidationError as error:
        raise _mismatch(place, error) from None
    except RecursionError:
        raise invalid(place, "the JSON is nested too deeply") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InvalidTokenizerError(
            f"{place} is not whole JSON in UTF-8 ({error}). If it was cut short or converted, "
            "download it again."
        ) from None


def convert(value: Any, kind: type[T], place: str) -> T:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise _mismatch(place, error) from None
