"""Keeps the text of users, tools and schemas from becoming control tokens.

Each character of that text which could begin a control token is swapped for an unused one, and the
conversation is rendered again. The control tokens of that rendering are the template's own. If the plain
rendering has no others, it is encoded as it is. Otherwise those tokens alone get aliases, under a tokenizer
that knows no other spelling of them, so that the text between them is encoded whole.
"""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from lodestar import spec, unicode
from lodestar.chat.conversation import REASONING, Conversation, Message, rewritten
from lodestar.chat.errors import InjectionError, TemplateError
from lodestar.chat.sandbox import Template
from lodestar.chat.turns import is_about_reasoning
from lodestar.compile import normalize
from lodestar.encoding import Encoding
from lodestar.tokenizer import Tokenizer
from lodestar.tokenizer.controls import control_tokens, special_tokens, unknown_id

# Yi syllables are printable, caseless, and unchanged by normalizing.
_STAND_INS = range(0xA000, 0xA48C)
_SPOILER = "\ua48c"
# Words that the format of a conversation fixes. A template may well build a token round one, as round a role.
_ROLES = frozenset(
    {"system", "developer", "user", "assistant", "tool", "ipython", "function", "observation", "model"}
)
_KEYS = frozenset(
    {*REASONING, "role", "content", "text", "type", "id", "name", "function", "arguments", "tool_calls"}
    | {"tool_call_id", "description", "parameters", "properties", "required", "items", "enum", "title"}
)
_TYPES = frozenset(
    {"text", "image", "audio", "video", "thinking", "function", "object", "array", "string", "number"}
    | {"integer", "boolean", "null"}
)

Rewrite = Callable[[str], str]


def _free_text(value: Any, rewrite: Rewrite) -> Any:
    """A copy in which each string is rewritten, unless the format fixes it in that place."""
    if isinstance(value, list | tuple):
        return type(value)(_free_text(item, rewrite) for item in value)
    if not isinstance(value, dict):
        return rewrite(value) if isinstance(value, str) else value
    return {
        key if key in _KEYS else rewritten(key, rewrite): item
        if isinstance(item, str) and key == "type" and item in _TYPES
        else _free_text(item, rewrite)
        for key, item in value.items()
    }


def _with_free_text(conversation: Conversation, rewrite: Rewrite, spoken: Rewrite) -> Conversation:
    """`spoken` is for the assistant's own text and reasoning."""

    def message(given: Message) -> Message:
        role = given.get("role")
        fixed = {"role": role} if isinstance(role, str) and role in _ROLES else {}
        if role == "assistant":
            fixed |= {key: _free_text(given[key], spoken) for key in ("content", *REASONING) if key in given}
        copy: Message = _free_text(given | dict.fromkeys(fixed), rewrite)
        return copy | fixed

    # A variable such as `bos_token` is there to be a token.
    variables = conversation.variables.items()
    return conversation._replace(
        messages=list(map(message, conversation.messages)),
        tools=_free_text(conversation.tools, rewrite),
        variables={
            name: each if name.endswith("_token") else _free_text(each, rewrite) for name, each in variables
        },
    )


class Guarded(NamedTuple):
    """A rendering with its encoding."""

    text: str
    encoding: Encoding
    inert: Conversation
    """The conversation, with stand-ins for the start of any control token that it must not spell."""
    inert_text: str
    """The rendering of that. A mask is derived from it, so that spelt tokens end no turn."""


class Guard:
    """For one tokenizer. Threads may share it."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer, self._unknown = tokenizer, unknown_id(tokenizer)
        self.tokens = {id: text for id, text in control_tokens(tokenizer).items() if text.strip()}
        self._special = set(special_tokens(tokenizer).values())
        self._aliased: dict[str, Tokenizer] = {}
        # To swap every letter that begins some token would change the keys that a template reads.
        signs = {text[0] for text in self.tokens.values() if not text[0].isalnum() and not text[0].isspace()}
        words = [text for text in self.tokens.values() if text[0] not in signs]
        self._starters = sorted(signs | self._look_alikes(signs) | {word[0] for word in words})
        choices = [*map(re.escape, set(self._starters) - {word[0] for word in words})]
        choices += [f"{re.escape(word[0])}(?={re.escape(word[1:])})" for word in words]
        self._start = re.compile("|".join(choices) or "(?!)")

    def _look_alikes(self, signs: set[str]) -> set[str]:
        """The characters that the normalizer turns into a sign, if tokens are sought after it."""
        pipeline = self._tokenizer.spec
        texts = set(self.tokens.values())
        is_sought = any(token.normalized and token.content in texts for token, _ in pipeline.added_tokens)
        if not pipeline.normalizers or not (
            is_sought or isinstance(pipeline.model, spec.Unigram | spec.Pieces)
        ):
            return set()
        characters = list(map(chr, unicode.mapping("compatibility_decomposition")))
        forms = zip(characters, normalize(pipeline.normalizers, characters), strict=True)
        return {character for character, form in forms if signs.intersection(form)}

    def find(self, text: str) -> list[tuple[int, str]]:
        """Each control token in a text, after the place at which it starts."""
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        found = (
            (self.tokens[id], span)
            for id, span in zip(encoding.ids, encoding.offsets, strict=True)
            if id in self.tokens
        )
        # A token's offsets take in the white space that it strips.
        return [(at, token) for token, (start, end) in found if (at := text.find(token, start, end)) >= 0]

    def _controls_in(self, ids: list[int]) -> list[int]:
        return [id for id in filter(self.tokens.__contains__, ids) if id != self._unknown]

    def _controls_of(self, text: str) -> list[int]:
        return self._controls_in(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def encode(
        self,
        conversation: Conversation,
        template: Template,
        text: str,
        structure: Callable[[], frozenset[str]],
    ) -> Guarded:
        """`text` is the plain rendering. `structure` gives the control tokens that part the turns."""
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        controls, strings = self._controls_in(encoding.ids), list[str]()

        def noted(string: str) -> str:
            strings.append(string)
            return string

        _with_free_text(conversation, noted, noted)
        if not self._start.search("\n".join(strings)):
            self._refuse_built_tokens(conversation, template, controls, strings)
            return Guarded(text, encoding, conversation, text)

        unused = (character for character in map(chr, _STAND_INS) if character not in text)
        stand_ins, aliases = (dict(zip(self._starters, unused, strict=False)) for _ in range(2))
        if len(aliases) < len(self._starters):
            raise InjectionError(
                "The conversation holds too many Yi syllables to be checked. Leave some out."
            )
        swap = partial(self._start.sub, lambda match: stand_ins[match[0]])
        swapped = _with_free_text(conversation, swap, partial(self._swap_spoken, stand_ins, structure()))
        inert = swapped.render(template)
        own = self._controls_of(inert)
        self._refuse_built_tokens(swapped, template, own, list(map(swap, strings)))
        unknown = None if self._unknown is None else self.tokens.get(self._unknown)
        if own == controls and not (unknown and text.count(unknown) > inert.count(unknown)):
            return Guarded(text, encoding, conversation, text)

        readable = inert
        for stand_in in stand_ins.values():
            readable = readable.replace(f"\\u{ord(stand_in):04x}", stand_in)
        restore = str.maketrans({stand_in: character for character, stand_in in stand_ins.items()})
        characters = list(text := readable.translate(restore))
        for at, token in self.find(readable):
            characters[at] = aliases[token[0]]
        encoding = self._with_aliases(aliases).encode("".join(characters), add_special_tokens=False)
        if extra := Counter(self._controls_in(encoding.ids)) - Counter(own):
            raise InjectionError(
                f"The conversation spells {self.tokens[next(iter(extra))]!r}, which this model takes for the "
                "control token even as text. Take it out, or give trusted=True if it is meant."
            )
        return Guarded(text, encoding, swapped, inert)

    def _swap_spoken(self, stand_ins: dict[str, str], structure: frozenset[str], text: str) -> str:
        """The assistant may write its reasoning and its calls with their markers, but begin no other turn."""
        if not self._start.search(text):
            return text
        kept = {
            at
            for at, token in self.find(text)
            if is_about_reasoning(token) or not (token in structure or token in self._special)
        }
        return self._start.sub(lambda match: match[0] if match.start() in kept else stand_ins[match[0]], text)

    def _refuse_built_tokens(
        self, conversation: Conversation, template: Template, controls: list[int], strings: list[str]
    ) -> None:
        """A template may write `<` and a key, or `<|` and a role, and so make a token of them."""
        tokens = {self.tokens[id].lower() for id in set(controls)}
        middles = "\0".join(token[1:] for token in tokens)
        endings = tuple(token[at:] for token in tokens for at in range(1, len(token)))
        longest = max(map(len, tokens), default=0)
        suspects = {
            string
            for string in strings
            if (start := string.lstrip()[:longest].rstrip().lower())
            and (start in middles or start.startswith(endings))
        }
        if not suspects:
            return

        def spoil(string: str) -> str:
            return _SPOILER + string.lstrip() if string in suspects else string

        try:
            spoilt = _with_free_text(conversation, spoil, spoil).render(template)
        except TemplateError:
            return  # The template takes only words that it knows there.
        for token in map(self.tokens.__getitem__, Counter(controls) - Counter(self._controls_of(spoilt))):
            # A template may also just write less for a word that it does not know.
            if any(token[:at] + _SPOILER in spoilt for at in range(1, len(token))):
                raise InjectionError(
                    f"The chat template would build the control token {token!r} round a role, a key or a "
                    "name in the conversation. Rename that, or give trusted=True if it is meant."
                )

    def _with_aliases(self, aliases: dict[str, str]) -> Tokenizer:
        key = "".join(aliases.values())
        if (tokenizer := self._aliased.get(key)) is None:
            added = [
                (spec.AddedToken(**token.__getstate__()), id)  # type: ignore[arg-type]
                for id, token in self._tokenizer.get_added_tokens_decoder().items()
            ]
            renamed = [
                (
                    token.replace(content=aliases[token.content[0]] + token.content[1:])
                    if id in self.tokens
                    else token,
                    id,
                )
                for token, id in added
            ]
            tokenizer = Tokenizer.from_spec(self._tokenizer.spec.replace(added_tokens=renamed))
            self._aliased = {key: tokenizer}
        return tokenizer
