"""Which texts can reach the model. It may say yes of one that cannot, and never no of one that can."""

import codecs
from functools import lru_cache

from lodestar import spec
from lodestar.tooling import NotCompiled, PossiblePieces, automaton_of
from lodestar_harness.models.alphabets import BYTE_CHARACTERS
from lodestar_harness.proof.normalizers import Steps, can_write
from lodestar_harness.proof.splits import Chain, Spelling, Splitting

_BYTES = {character: byte for byte, character in enumerate(BYTE_CHARACTERS)}
CONTINUATIONS = bytes(range(0x80, 0xC0))


def bytes_of(token: str) -> bytes | None:
    """What a token spells in the byte-level alphabet, if it is in that."""
    return bytes(map(_BYTES.__getitem__, token)) if _BYTES.keys() >= set(token) else None


def whole_characters(data: bytes) -> str | None:
    """Those that a stretch of UTF-8 holds, or None if no text has such a stretch."""
    try:
        return codecs.getincrementaldecoder("utf-8")().decode(data.lstrip(CONTINUATIONS))
    except UnicodeDecodeError:
        return None


@lru_cache(maxsize=16)
def _pieces_of(splits: Chain) -> PossiblePieces | None:
    try:
        return PossiblePieces(automaton_of(splits)) if splits else None
    except NotCompiled:
        return None


class Reach:
    """The pieces that any of some normalizers, each with its pre-tokenizer, can hand to the model."""

    def __init__(self, *fronts: tuple[Steps, Splitting]) -> None:
        self._fronts = fronts

    @property
    def alphabet(self) -> str | None:
        """All the characters that a piece can hold, if they are few."""
        if all(_spells_bytes(*front) for front in self._fronts):
            return "".join(filter(self.holds, BYTE_CHARACTERS))
        return None

    def holds(self, text: str, *, whole: bool = False) -> bool:
        """Whether a piece can have this text in it, or with `whole`, be this text."""
        return any(
            _survives(text, whole, normalizers, splitting, len(splitting.others))
            for normalizers, splitting in self._fronts
        )


# Of a pipeline about which nothing is known.
ANYTHING: tuple[Steps, Splitting] = ((), Splitting(()))


def _spells_bytes(normalizers: Steps, splitting: Splitting) -> bool:
    writers = [step for step in splitting.others if isinstance(step, Spelling | spec.Metaspace)]
    return writers[-1] is Spelling.BYTES if writers else normalizers[-1:] == (spec.ByteLevelNormalizer(),)


def _survives(text: str, whole: bool, normalizers: Steps, splitting: Splitting, place: int) -> bool:
    """Follows a text back, from after the chain at `place`. Each step can only rule it out."""
    if splits := splitting.chains[place]:
        if (pieces := _pieces_of(splits)) and not pieces.hold(text, whole=whole):
            return False
        whole = False
    if not place:
        return all(can_write(normalizers, character) for character in set(text))
    parts = [text]
    match splitting.others[place - 1]:
        case Spelling.BYTES:
            data = bytes_of(text)
            inner = None if data is None else whole_characters(data)
            if inner is None or (whole and inner.encode() != data):
                return False
            parts = [inner]
        case spec.Metaspace(replacement=marker, prepend_scheme=scheme):
            if (" " in text and marker != " ") or (whole and scheme == "always" and text[:1] != marker):
                return False
            parts, whole = text.split(marker), False
        case spec.FixedLength(length=length) if len(text) > length:
            return False
        case _:
            whole = False
    return all(_survives(part, whole, normalizers, splitting, place - 1) for part in parts if part)
