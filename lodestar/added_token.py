"""A token to add to a tokenizer."""

from lodestar import spec
from lodestar.errors import InputTypeError, InputValueError


class AddedToken:
    """`normalized` defaults to the opposite of `special`, also when `add_special_tokens` sets that."""

    def __init__(
        self,
        content: str | None = None,
        single_word: bool = False,
        lstrip: bool = False,
        rstrip: bool = False,
        normalized: bool | None = None,
        special: bool = False,
    ) -> None:
        self.content = content or ""
        self.single_word, self.lstrip, self.rstrip, self.special = single_word, lstrip, rstrip, special
        self._normalized = normalized

    @property
    def normalized(self) -> bool:
        return not self.special if self._normalized is None else self._normalized

    def _spec(self) -> spec.AddedToken:
        flags = (self.single_word, self.lstrip, self.rstrip, self.normalized, self.special)
        return spec.AddedToken(self.content, *map(bool, flags))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AddedToken) and self._spec() == other._spec()

    def __hash__(self) -> int:
        return hash(self.content)

    def __str__(self) -> str:
        return self.content

    def __repr__(self) -> str:
        return (
            f"AddedToken({self.content!r}, rstrip={self.rstrip}, lstrip={self.lstrip}, "
            f"single_word={self.single_word}, normalized={self.normalized}, special={self.special})"
        )


def as_spec(token: "str | AddedToken", *, special: bool) -> spec.AddedToken:
    if isinstance(token, str):
        token = AddedToken(token)
    if not isinstance(token, AddedToken) or not isinstance(token.content, str):
        raise InputTypeError(f"A token to add must be a str or a lodestar.AddedToken, not {token!r}.")
    if any("\ud800" <= char <= "\udfff" for char in token.content):
        raise InputValueError(f"The token {token.content!r} holds a lone surrogate. Give Unicode text.")
    token.special |= special
    return token._spec()
