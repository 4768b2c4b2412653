"""A tokenizer's components as attributes. Their classes are imported when one is first used."""

from __future__ import annotations

from lodestar.errors import UnsupportedTokenizerError
from lodestar.forking import lazy, no_fork
from lodestar.loading import Loadable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from lodestar.components.views import Views


def _component(name: str, doc: str) -> Any:
    return property(
        lambda self: self._views.get(name), lambda self, value: self._views.set(name, value), doc=doc
    )


class Composed(Loadable):
    """The part of `Tokenizer` that shows and changes its components."""

    def __init__(self, model: object = None) -> None:
        if model is None:
            raise UnsupportedTokenizerError(
                "Tokenizer() needs a model from lodestar.models. To read a file, use Tokenizer.from_file."
            )
        self._views.start(model)

    @lazy
    def _views(self) -> Views:
        with no_fork:
            from lodestar.components.views import Views
        return Views(self)

    model = _component(
        "model",
        """One of `lodestar.models`. Assign another, or edit it in place. Added tokens keep their ids.

        >>> tokenizer.model.token_to_id("star")
        5
        """,
    )
    normalizer = _component(
        "normalizer",
        """One of `lodestar.normalizers`, or None. Assign another, or edit it in place.

        >>> tokenizer.normalizer = None
        >>> tokenizer.encode("Star").tokens
        ['[CLS]', '[UNK]', '[SEP]']
        """,
    )
    pre_tokenizer = _component(
        "pre_tokenizer",
        """One of `lodestar.pre_tokenizers`, or None. Assign another, or edit it in place.

        >>> tokenizer.pre_tokenizer.pre_tokenize_str("a b")
        [('a', (0, 1)), ('b', (2, 3))]
        """,
    )
    post_processor = _component(
        "post_processor",
        """One of `lodestar.processors`, or None. Assign another, or edit it in place.

        >>> tokenizer.post_processor = None
        >>> tokenizer.encode("star").tokens
        ['star']
        """,
    )
    decoder = _component(
        "decoder",
        """One of `lodestar.decoders`, or None. Assign another, or edit it in place.

        >>> from lodestar import decoders
        >>> tokenizer.decoder = decoders.Fuse()
        >>> tokenizer.decode([4, 5])
        'northstar'
        """,
    )

    def train(self, *arguments: object, **options: object) -> NoReturn:
        """Refused: Lodestar does not train.

        Args:
            arguments, options: Those that tokenizers takes.
        """
        raise UnsupportedTokenizerError("Lodestar does not train. Train with tokenizers, and load its file.")

    train_from_iterator = train

    def __repr__(self) -> str:
        return self._views.show(brief=False)

    def __str__(self) -> str:
        return self._views.show(brief=True)
