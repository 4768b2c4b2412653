"""Spells parts of tokenizer.json out as the `repr` and `str` of tokenizers do."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from heapq import nsmallest
from itertools import islice
from typing import Any

from lodestar.kernels.core.forks import no_fork

_BARE_WORDS = {"behavior", "direction", "prepend_scheme", "strategy"}
_STRUCTS = {"truncation": "TruncationParams", "padding": "PaddingParams"}


def show(document: dict[str, Any], *, brief: bool) -> str:
    """`brief` is for `str`, which cuts lists and strings shorter."""
    return (_Speller(5, 100) if brief else _Speller(99, None)).value(document)


class _Speller:
    def __init__(self, most_items: int, most_bytes: int | None) -> None:
        self._most_items, self._most_bytes = most_items, most_bytes

    def value(self, value: Any, key: str = "") -> str:
        """`key` is the one that it stands under, which tells what JSON has lost of its type."""
        with no_fork:
            # Both are slow to import, and loading a tokenizer needs neither.
            from decimal import Decimal

            import msgspec

        if isinstance(value, str):
            return value if key in _BARE_WORDS else self._text(value)
        if isinstance(value, float | msgspec.Raw):
            number = value if isinstance(value, float) else float(bytes(value))
            return f"{Decimal(repr(number)).normalize():f}"
        if isinstance(value, Mapping):
            return self._object(value, key)
        if isinstance(value, Sequence):
            if key in ("single", "pair"):
                return f"[{self._items(value, self._template_item)}]"
            inside = self._items(value, self.value)
            return (
                f"({inside})" if isinstance(value, tuple) and key not in ("ids", "tokens") else f"[{inside}]"
            )
        return str(value)

    def _text(self, text: str) -> str:
        kept = text.encode()[: self._most_bytes].decode(errors="ignore")
        return f'"{kept}"' if kept == text else f'"{kept}..."'

    def _items(self, items: Iterable[Any], spell: Callable[[Any], str]) -> str:
        first = list(islice(items, self._most_items + 1))
        shown = ", ".join(map(spell, first[: self._most_items]))
        return f"{shown}, ..." if len(first) > self._most_items else shown

    def _map(self, entries: Iterable[tuple[str, Any]], spell: Callable[[Any], str]) -> str:
        return "{" + self._items(entries, lambda entry: f"{self._text(entry[0])}:{spell(entry[1])}") + "}"

    def _struct(self, name: str, fields: Mapping[str, Any]) -> str:
        shown = (f"{key}={self.value(value, key)}" for key, value in fields.items() if key != "type")
        return f"{name}({', '.join(shown)})"

    def _template_item(self, item: dict[str, dict[str, Any]]) -> str:
        ((kind, fields),) = item.items()
        id = fields["id"] if kind == "Sequence" else self._text(fields["id"])
        return f"{kind}(id={id}, type_id={fields['type_id']})"

    def _object(self, fields: Mapping[str, Any], key: str) -> str:
        if key == "vocab":
            return self._map(nsmallest(self._most_items + 1, fields.items(), key=lambda entry: entry[1]), str)
        if key == "special_tokens":
            return self._map(fields.items(), lambda token: self._struct("SpecialToken", token))
        if key in ("pattern", "strategy"):
            ((variant, content),) = fields.items()
            return f"{variant}({self.value(content)})"
        name = fields.get("type") or _STRUCTS.get(key)
        return self._struct(name, fields) if name else self._map(fields.items(), self.value)
