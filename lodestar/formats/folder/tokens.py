"""The tokens that a folder's configuration adds to those of its tokenizer file."""

from collections.abc import Iterator
from typing import Any, NamedTuple, cast

from lodestar import spec
from lodestar.formats.folder.configuration import ADDED, CONFIG, SPECIALS, Configuration
from lodestar.kernels.core.vocabulary import Vocabulary, index_of
from lodestar.spec.field_types import Id
from lodestar.spec.records import checked, invalid

_ROLES = tuple(f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask"))
_OLDER_LIST, _NEWER_LIST, _TABLE = "additional_special_tokens", "extra_special_tokens", "added_tokens_decoder"
_EXTENSIBLE = ("tokenizer.json", "vocab.json", "vocab.txt")
_MOST_SHOWN = 3


class _Declared(NamedTuple):
    token: spec.AddedToken
    file: str
    id: int | None = None
    has_flags: bool = True


def _model_vocabulary(model: spec.Model) -> Vocabulary:
    if isinstance(model, spec.BPE | spec.WordPiece | spec.WordLevel):
        return index_of(cast(spec.Vocab, model.vocab))  # A record packs whatever mapping it is given.
    # The entries of a rank file are bytes, and never stand for a special token.
    return Vocabulary(spec.Texts() if isinstance(model, spec.Ranks) else model.tokens)


class _Vocabulary:
    """The ids of a tokenizer file, which tokens get as they are added."""

    def __init__(self, pipeline: spec.Pipeline) -> None:
        self._model = _model_vocabulary(pipeline.model)
        self.added: dict[str, spec.AddedToken] = {}
        self.ids, self._next = dict(pipeline.control_tokens), self._model.count
        for token, id in pipeline.added_tokens:
            self.add(token, id)

    def find(self, text: str) -> int | None:
        return self.ids[text] if text in self.ids else self._model.token_to_id(text)

    def add(self, token: spec.AddedToken, id: int | None = None) -> None:
        if not token.content:
            return
        if id is None and (id := self.find(token.content)) is None:
            id, self._next = self._next, self._next + 1
        self.added[token.content], self.ids[token.content] = token, id


def tokens_to_add(folder: Configuration, pipeline: spec.Pipeline) -> list[spec.AddedToken]:
    """Those that are new, or that get other flags than the file gives them, in the order of adding."""
    table, older, newer = _table(folder), _named(folder, newer=False), _named(folder, newer=True)
    ignored = _numbered(folder) if _TABLE in folder.config else []
    if not (table or older or newer or ignored):
        return []
    vocabulary = _Vocabulary(pipeline)
    if folder.format not in _EXTENSIBLE:
        _check_held(folder, vocabulary, [*table, *ignored, *(each for _, each in (*older, *newer))])
        return []
    tokens = _plan(folder, vocabulary, table, newer, newer=True)
    # transformers 4 cannot load a folder that has this list, so it has no say there.
    if not isinstance(folder.config.get(_NEWER_LIST), list):
        tokens = _agreed(folder, pipeline, _plan(folder, vocabulary, table, older, newer=False), tokens)
    for token in tokens:
        # The tokenizers under version 4 goes on seeking a special token as it was first added.
        first = vocabulary.added.get(token.content, token)
        if (
            first.normalized != token.normalized
            and pipeline.normalizers
            and folder.format == "tokenizer.json"
        ):
            raise folder.refusal(
                f"the configuration and {folder.name} differ on whether {token.content!r} is `normalized`",
                "Make the files agree, since transformers 4 and 5 settle that differently",
            )
        vocabulary.add(token)
    for each in (*table, *ignored):
        if each.token.content and (id := vocabulary.find(each.token.content)) != each.id:
            outcome = f"leaves it out, since {CONFIG} does" if id is None else f"gives it the id {id}"
            raise folder.refusal(
                f"{each.file} has {each.token.content!r} as {each.id}, but AutoTokenizer {outcome}",
                "Make the files agree: `lodestar audit` lists where they do not",
            )
    return tokens


def role_token(folder: Configuration, role: str) -> str | None:
    """The text of the token that has a role such as "bos_token", if one has."""
    file, value = _values(folder).get(role, (CONFIG, None))
    return None if value is None else _declared(folder, file, role, value).token.content


def named_tokens(folder: Configuration) -> dict[str, str]:
    """The text of each special token that has a name, as in `special_tokens_map` of transformers 5."""
    lists = (_OLDER_LIST, _NEWER_LIST)
    return {key: each.token.content for key, each in _named(folder, newer=True) if key not in lists}


def numbered_tokens(folder: Configuration) -> list[tuple[spec.AddedToken, int]]:
    """The tokens that the configuration lists with their ids."""
    return [(each.token, each.id) for each in _table(folder) if each.id is not None]


def _declared(folder: Configuration, file: str, key: str, value: Any, id: int | None = None) -> _Declared:
    """A token is written as its text, or as an object with its flags."""
    place = folder.place(file, key)
    if not isinstance(value, dict):
        text = checked(value, str, place)
        return _Declared(spec.AddedToken(text, False, False, False, False, True), file, id, has_flags=False)
    special = file == SPECIALS or value.get("special", False)
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": not special}
    # Without the flag, a token that has a role is special by the time that it is added.
    flags["normalized"] &= id is not None
    return _Declared(spec.AddedToken._read(flags | value | {"special": special}, place), file, id)


def _table(folder: Configuration) -> list[_Declared]:
    """The tokens that are listed with their ids. The newer list puts the older files out of use."""
    if _TABLE not in folder.config:
        return _numbered(folder)
    rows = folder.setting(_TABLE, dict) or {}
    if wrong := [key for key in rows if not (key.isdecimal() and len(key) < 10)]:
        raise invalid(folder.place(CONFIG, _TABLE), f"the key {wrong[0]!r} is not an id")
    return [
        _declared(folder, CONFIG, f"{_TABLE}.{key}", rows[key], int(key)) for key in sorted(rows, key=int)
    ]


def _numbered(folder: Configuration) -> list[_Declared]:
    ids = {text: checked(id, Id, folder.place(ADDED, text)) for text, id in folder.added.items()}
    return [
        _Declared(spec.AddedToken(text, False, False, False, True, False), ADDED, ids[text], has_flags=False)
        for text in sorted(ids, key=ids.__getitem__)
    ]


def _values(folder: Configuration) -> dict[str, tuple[str, Any]]:
    """Each key's value, with the file whose word counts."""
    values = {key: (CONFIG, value) for key, value in (folder.defaults | folder.config).items()}
    if _TABLE not in folder.config:
        values |= {key: (SPECIALS, value) for key, value in folder.specials.items()}
    return values


def _named(folder: Configuration, *, newer: bool) -> list[tuple[str, _Declared]]:
    """The special tokens with their keys, in the order in which transformers 5, or else 4, adds them."""
    values = _values(folder)
    specials = {} if _TABLE in folder.config else folder.specials

    def listed(file: str, key: str) -> Iterator[tuple[str, str, Any]]:
        value = (folder.config if file == CONFIG else specials).get(key)
        if not (key == _NEWER_LIST and isinstance(value, dict)):
            yield from ((file, key, each) for each in checked(value or [], list, folder.place(file, key)))

    roles = [(values[key][0], key, values[key][1]) for key in _ROLES if key in values]
    file, own = values.get(_NEWER_LIST, (CONFIG, None))
    own_roles = [(file, key, value) for key, value in own.items()] if isinstance(own, dict) else []
    if newer:
        others = [
            (file, key, value)
            for key, (file, value) in values.items()
            if key.endswith("_token") and key not in _ROLES and isinstance(value, str | dict)
        ]
        rest = [*listed(CONFIG, _NEWER_LIST)] or [*listed(CONFIG, _OLDER_LIST)]
        rest = [*rest, *listed(SPECIALS, _NEWER_LIST)] or [*listed(SPECIALS, _OLDER_LIST)]
        found = [*roles, *others, *own_roles, *rest]
    else:
        found = [*roles, *listed(CONFIG, _OLDER_LIST), *listed(SPECIALS, _OLDER_LIST), *own_roles]
    return [(key, _declared(folder, file, key, value)) for file, key, value in found if value is not None]


def _plan(
    folder: Configuration,
    vocabulary: _Vocabulary,
    table: list[_Declared],
    named: list[tuple[str, _Declared]],
    *,
    newer: bool,
) -> list[spec.AddedToken]:
    """What transformers 5, or else 4, would change."""
    # Version 5 sorts out added_tokens.json before it has looked at the older list of special_tokens_map.json.
    special = {
        each.token.content
        for key, each in named
        if not (newer and (key, each.file) == (_OLDER_LIST, SPECIALS))
    }
    # The reader of vocab.txt adds BERT's special tokens, which the file itself does not list.
    own = vocabulary.added if folder.format == "tokenizer.json" else {}
    planned: dict[str, spec.AddedToken] = {}
    for token, file, _, _ in table:
        if file == CONFIG:
            planned[token.content] = token
        elif token.content not in own:
            is_special = token.content in special
            planned[token.content] = token.replace(normalized=not is_special, special=is_special)
    known = own.keys() | planned.keys()
    # Version 4 takes the flags of an object anew, unless it has a role and is looked up in one of these.
    looked_up = set(planned if _TABLE in folder.config else own)
    new: dict[str, spec.AddedToken] = {}
    for key, (token, file, _, has_flags) in named:
        text, token = token.content, token.replace(special=True)
        if text not in known and new.setdefault(text, token) != token:
            raise folder.refusal(
                f"{file} declares {text!r} with different flags than it has under another key",
                "Give it the same flags everywhere",
            )
        if text not in known or (has_flags and not newer and not (key in _ROLES and text in looked_up)):
            planned[text] = token
        elif text in planned:
            planned[text] = planned[text].replace(special=True)
    return [token for text, token in planned.items() if text and vocabulary.added.get(text) != token]


def _agreed(
    folder: Configuration, pipeline: spec.Pipeline, older: list[spec.AddedToken], newer: list[spec.AddedToken]
) -> list[spec.AddedToken]:
    """The newer plan, provided that the older one gives the same ids."""
    if older == newer:
        return newer

    def outcome(tokens: list[spec.AddedToken]) -> dict[str, object]:
        vocabulary = _Vocabulary(pipeline)
        for token in tokens:
            vocabulary.add(token)
        return {
            text: (vocabulary.ids[text], token.replace(special=True, normalized=token.normalized and matters))
            for text, token in vocabulary.added.items()
        }

    matters = bool(pipeline.normalizers)
    first, second = outcome(older), outcome(newer)
    if disputed := [text for text in first | second if first.get(text) != second.get(text)]:
        raise folder.refusal(
            f"the configuration declares {_shown(disputed)}, which transformers 4 and 5 add differently",
            "Load it with the version that the model was trained with, and save it again, so that "
            f"tokenizer.json and {CONFIG} list every token",
        )
    return newer


def _check_held(folder: Configuration, vocabulary: _Vocabulary, rows: list[_Declared]) -> None:
    """A format that takes no added tokens must have them already."""
    lacking = [
        each
        for each in rows
        if (id := vocabulary.find(each.token.content)) is None or each.id not in (None, id)
    ]
    if lacking:
        problem = f"{folder.name} does not have with that id"
    elif folder.has_class:
        # The versions disagree on whether a space goes before the text that follows such a token.
        lacking, problem = rows, "AutoTokenizer finds in a text, and sentencepiece does not"
    else:
        return
    texts = [each.token.content for each in lacking if each.file == lacking[0].file]
    raise folder.refusal(
        f"{lacking[0].file} declares {_shown(texts)}, which {problem}",
        "Add a tokenizer.json, saved by the version of transformers that the model was trained with",
    )


def _shown(texts: list[str]) -> str:
    texts = list(dict.fromkeys(texts))
    more = len(texts) - _MOST_SHOWN
    shown = ", ".join(map(repr, texts[:_MOST_SHOWN]))
    return f"{shown} and {more:,} more" if more > 0 else shown
