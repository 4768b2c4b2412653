"""Which tokens of a GGUF file llama.cpp finds in a text before it splits it."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import methodcaller

from lodestar import spec
from lodestar.errors import UnsupportedTokenizerError
from lodestar.formats.gguf_metadata import GgufTables
from lodestar.spec import PieceKind

MAX_SPECIAL_CHARS = 256
_MOST_OVERLAPS = 1_000_000

# These are control tokens whatever their type says.
_ENDS = (
    *(
        "<|eot_id|>",
        "<|eom_id|>",
        "<|im_end|>",
        "<|end|>",
        "<|return|>",
        "<|call|>",
        "<|calls|>",
        "<|flush|>",
    ),
    *("<end_of_turn>", "<|endoftext|>", "<|end_of_text|>", "</s>", "<EOT>", "_<EOT>", "[EOT]", "[EOS]"),
    *("<|flush|>", "<end_of_utterance>", "<eos>", "<turn|>", "<|tool_response>", "<｜end▁of▁sentence｜>"),
)
# So is one token of each row, unless the file gives an id under one of the row's keys.
_FILLING = {
    "fim_pre prefix": "<|fim_prefix|> <fim-prefix> <fim_prefix> <｜fim▁begin｜> <PRE> ▁<PRE> <|code_prefix|> "
    "<|prefix|>",
    "fim_suf suffix": "<|fim_suffix|> <fim-suffix> <fim_suffix> <｜fim▁hole｜> <SUF> ▁<SUF> <|code_suffix|> "
    "<|suffix|>",
    "fim_mid middle": "<|fim_middle|> <fim-middle> <fim_middle> <｜fim▁end｜> <MID> ▁<MID> <|code_middle|> "
    "<|middle|>",
    "fim_pad": "<|fim_pad|> <fim-pad> <fim_pad> <PAD> [PAD]",
    "fim_rep": "<|fim_repo|> <|repo_name|> <fim-repo> <REPO> <reponame>",
    "fim_sep": "<|file_sep|>",
}
_ALWAYS_SHOWN = ("<|channel|>", "<|message|>", "<|start|>", "<|constrain|>")
_FOUND = (PieceKind.CONTROL, PieceKind.UNKNOWN, PieceKind.USER_DEFINED)


def refusal(path: str, problem: str) -> UnsupportedTokenizerError:
    """For a file that llama.cpp reads in a way that Lodestar does not reproduce."""
    return UnsupportedTokenizerError(
        f"{path}: {problem}. Load the model's tokenizer.json, or compare the two files with `lodestar diff`."
    )


def declared_id(tables: GgufTables, name: str) -> int | None:
    """llama.cpp passes over an id that is beyond the vocabulary."""
    id: int | None = tables.settings.get(f"{name}_token_id")
    return id if id is not None and id < len(tables.tokens) else None


def effective_types(tables: GgufTables, ids: dict[str, int], path: str) -> list[int]:
    """The type of each id, once llama.cpp has changed some by their spelling."""
    types = list(tables.types)
    changes = dict.fromkeys(_ENDS, PieceKind.CONTROL)
    for keys, spellings in _FILLING.items():
        if all(declared_id(tables, key) is None for key in keys.split()):
            present = [token for token in spellings.split() if token in ids]
            if len(present) > 1 and any(types[ids[token]] != PieceKind.CONTROL for token in present):
                raise refusal(path, f"llama.cpp makes an arbitrary one of {present} a control token")
            changes |= dict.fromkeys(present, PieceKind.CONTROL)
    changes |= dict.fromkeys(_ALWAYS_SHOWN, PieceKind.USER_DEFINED)
    if ids.keys() & {"<|call|>", "<|calls|>"} and ids.keys() & {"<|return|>", "<|flush|>"}:
        changes["<|end|>"] = PieceKind.USER_DEFINED
    if "<|tool_response>" in ids:
        changes["</s>"] = PieceKind.NORMAL
    for token in changes.keys() & ids.keys():
        types[ids[token]] = changes[token]
    return types


def added_tokens(
    tables: GgufTables, ids: dict[str, int], types: Sequence[int], path: str
) -> tuple[tuple[spec.AddedToken, None], ...]:
    """Refuses the file unless the spec's added tokens behave exactly as these do in llama.cpp."""
    _refuse_stripping(tables, ids, path)
    found = {token: kind for token, kind in zip(ids, types, strict=True) if kind in _FOUND}
    _refuse_overlaps(found, path)
    return tuple(
        (spec.AddedToken(token, False, False, False, False, kind != PieceKind.USER_DEFINED), None)
        for token, kind in found.items()
    )


def _refuse_stripping(tables: GgufTables, ids: dict[str, int], path: str) -> None:
    """llama.cpp strips only ASCII white space beside a token, and the spec's flags strip all."""
    name = tables.settings.get("general.name", "")
    architecture = tables.settings.get("general.architecture", "")
    if any(part in architecture for part in ("nomic-bert-moe", "jina-bert-v3")):
        cause = f"general.architecture is {architecture!r}" if "<mask>" in ids else None
    else:
        parts = ("phi-3", "phi3", "modern-bert") if "[MASK]" in ids else ("phi-3", "phi3")
        cause = f"general.name is {name!r}" if any(part in name.lower() for part in parts) else None
    if cause:
        raise refusal(path, f"{cause}, so llama.cpp strips spaces beside special tokens, in its own way")


def _refuse_overlaps(found: dict[str, int], path: str) -> None:
    """llama.cpp takes the longest token first, wherever it is, and the spec takes the leftmost.

    The two agree unless a token can start inside one that is no longer than itself. Where special tokens are
    left as text, the spec lets them hide others, so no user-defined token may start inside one.
    """
    if max(map(len, found), default=0) > MAX_SPECIAL_CHARS:
        raise refusal(path, f"a special token has over {MAX_SPECIAL_CHARS} characters")
    for count, (first, start, second) in enumerate(_overlaps(found)):
        hidden = found[first] != PieceKind.USER_DEFINED and found[second] == PieceKind.USER_DEFINED
        text = first[:start] + second
        outruns = start and first != second and len(second.encode()) >= len(first.encode())
        # Where a longer token starts with the first, as in a run of spaces, that one is taken instead.
        if hidden or (outruns and not any(text[:end] in found for end in range(len(text), len(first), -1))):
            raise refusal(path, f"llama.cpp has its own rule where {first!r} and {second!r} overlap")
        if count > _MOST_OVERLAPS:
            raise refusal(path, f"its special tokens overlap in over {_MOST_OVERLAPS:,} ways")


def _overlaps(found: dict[str, int]) -> Iterator[tuple[str, int, str]]:
    """Each token, a place in it, and a token that can start there."""
    ordered, initials = sorted(found), {token[0] for token in found}
    for first in ordered:
        for start, char in enumerate(first):
            if char in initials:
                rest = first[start:]
                inside = (rest[:end] for end in range(1, len(rest)) if rest[:end] in found)
                later = map(ordered.__getitem__, range(bisect_left(ordered, rest), len(ordered)))
                beyond = takewhile(methodcaller("startswith", rest), later) if start else ()
                yield from ((first, start, second) for second in (*inside, *beyond))
