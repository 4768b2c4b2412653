"""YAML as typed data, without YAML's surprises.

An unquoted scalar is a number as JSON spells it, `true`, `false` or `null`, and text
otherwise: `no` is the word. Where text is wanted, `1.10` is an error that asks for quotes.
"""

import difflib
import itertools
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

from lodestar import CannotRunError

T = TypeVar("T")

MAX_BYTES = 16 << 20
MAX_VALUES = 500_000
MAX_DEPTH = 64
# What aliases may repeat, in characters and values.
MAX_EXPANSION = 16 << 20

# A place is kept for every value, so its length must not grow with the depth.
_LONGEST_PLACE = 120
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NUMBER = r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?"
_LITERAL = re.compile(f"true|True|TRUE|false|False|FALSE|null|{_NUMBER}")
# YAML 1.1 takes these for line ends, and folds them even inside quotes.
_FOLDED = re.compile("[\x85\u2028\u2029]")
# Where a tokenizer's input goes: there `issue #12` must not pass for `issue` and a comment.
_INPUT = re.compile(r"\.(text|texts|pair)(\[\d+\])*$")


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


class _Document:
    """Builds plain values from parser events, and remembers the line of each."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.lines: dict[str, int] = {}
        self.source = re.split(r"\r\n?|\n", text)
        self._events: Iterator[Any] = yaml.parse(text, _LOADER)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = itertools.count(1)
        self._size = 0
        self._expansion = 0

    def read(self) -> Any:
        next(self._events)
        if isinstance(next(self._events), yaml.StreamEndEvent):
            raise CannotRunError(f"{self.path} is empty.")
        value = self._value(next(self._events), "$", 0)
        next(self._events)
        if not isinstance(event := next(self._events), yaml.StreamEndEvent):
            raise self._error(event, "a second document starts here. Keep one document in a file.")
        return value

    def _error(self, event: Any, problem: str) -> CannotRunError:
        return CannotRunError(f"{self.path}, line {_line(event)}: {problem}")

    def _value(self, event: Any, place: str, depth: int) -> Any:
        place = place[:_LONGEST_PLACE]
        self.lines.setdefault(place, _line(event))
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if event.tag is not None:
            raise self._error(event, f"the tag {event.tag} is not read. If it is text, put it in quotes.")
        if depth > MAX_DEPTH:
            raise self._error(event, f"nested more than {MAX_DEPTH} deep. Flatten it.")
        if next(self._count) > MAX_VALUES:
            raise self._error(event, f"more than {MAX_VALUES:,} values. Split the file.")
        before = self._size
        self._size += 1
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event, place)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                value.append(self._value(item, f"{place}[{len(value)}]", depth + 1))
        else:
            value = self._mapping(place, depth)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before
        return value

    def _scalar(self, event: Any, place: str) -> Any:
        self._size += len(event.value)
        if event.style:
            return event.value
        if event.anchor:
            raise self._error(event, f"&{event.anchor} is an anchor. Whatever is text, put it in quotes.")
        end = event.end_mark
        if _INPUT.search(place) and self.source[end.line][end.column :].lstrip().startswith("#"):
            raise self._error(
                event, "`#` starts a comment here. To show where the text ends, put it in quotes."
            )
        if not event.value:
            return None
        return msgspec.json.decode(event.value.lower()) if _LITERAL.fullmatch(event.value) else event.value

    def _mapping(self, place: str, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while not isinstance(key := next(self._events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise self._error(key, "a key must be text. If the whole value is text, put it in quotes.")
            if key.value in mapping:
                raise self._error(key, f"the key `{key.value}` is given twice. Keep one.")
            self._size += len(key.value)
            inner = f"{place}.{key.value}"[:_LONGEST_PLACE]
            self.lines.setdefault(inner, _line(key))
            mapping[key.value] = self._value(next(self._events), inner, depth + 1)
        return mapping

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(event, f"*{event.anchor} names no anchor. If it is text, put it in quotes.")
        value, size = self._anchors[event.anchor]
        self._size += size
        self._expansion += size
        if self._expansion > MAX_EXPANSION:
            raise self._error(event, f"aliases expand to more than {MAX_EXPANSION:,} characters. Use fewer.")
        return value


def _keys(schema: Any) -> set[str]:
    _, components = msgspec.json.schema_components([schema])
    return {key for component in components.values() for key in component.get("properties", ())}


def _explain(
    error: msgspec.ValidationError, schema: Any, document: _Document, hints: Mapping[str, str]
) -> CannotRunError:
    problem, _, place = str(error).partition(" - at `")
    place = place.removesuffix("`") or "$"
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        place = f"{place}.{unknown[1]}"
        keys = _keys(schema) - {unknown[1]}
        close = difflib.get_close_matches(unknown[1].lower(), keys, 1)
        known = f"The keys of such a file are {', '.join(sorted(keys))}."
        hint = hints.get(place) or (f"Did you mean `{close[0]}`?" if close else known)
        problem = f"unknown key `{unknown[1]}`. {hint}"
    elif problem.endswith("got `null`"):
        problem = f"{place} has no value. Give it one, or if `null` is the text, put it in quotes."
    elif problem.startswith("Expected `str") and ", got" in problem:
        problem = f"{problem} at {place}. If it is text, put it in quotes."
    elif problem.startswith("Expected `bool"):
        problem = f"{problem} at {place}. Write true or false."
    else:
        problem = f"{problem} (at {place})."
    line = f", line {document.lines[place]}" if place in document.lines else ""
    return CannotRunError(f"{document.path}{line}: {problem}")


def _read_text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise CannotRunError(f"{path} is larger than {MAX_BYTES >> 20} MiB. Split it.")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise CannotRunError(f"{path}, byte {error.start}: not UTF-8. Save it as UTF-8.") from None
    if folded := _FOLDED.search(text):
        line = text.count("\n", 0, folded.start()) + 1
        raise CannotRunError(
            f"{path}, line {line}: YAML would turn U+{ord(folded[0]):04X} into a line end. "
            f"Write it as \\u{ord(folded[0]):04x} inside double quotes."
        )
    return text


def read_yaml(path: Path, schema: type[T], hints: Mapping[str, str] | None = None) -> T:
    """The file's one document as `schema`, whose structs should forbid unknown fields.

    `hints` says what to do about an unknown key at a place, such as `$.cases`.
    """
    document = _Document(path, _read_text(path))
    try:
        return msgspec.convert(document.read(), schema)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        seen = "".join(document.source[line - 1 : line])[:80]
        raise CannotRunError(
            f"{path}, line {line}: not valid YAML: {error.problem}, in {seen!r}. "
            "Indent with plain spaces, and put text in quotes."
        ) from None
    except yaml.reader.ReaderError as error:
        raise CannotRunError(
            f"{path}, position {error.position}: {error.reason}. Write it as an escape inside double quotes."
        ) from None
    except msgspec.ValidationError as error:
        raise _explain(error, schema, document, hints or {}) from None
