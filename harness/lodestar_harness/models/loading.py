"""From a model to Lodestar's tokenizer of it."""

from lodestar import Tokenizer
from lodestar_harness.errors import CannotRunError
from lodestar_harness.models.finding import find_complete_model
from lodestar_harness.protocol import Model


def model_to_load(name: str, lowercase: bool | None, pattern: str | None) -> Model:
    """The model that a command's options stand for. An option that would change nothing is refused."""
    model = find_complete_model(name, lowercase, pattern)
    if lowercase is not None and "lowercase" not in model:
        raise CannotRunError(
            f"--lowercase is only for vocab.txt, and {model['path']} decides for itself. Leave it out."
        )
    return model


def load_tokenizer(model: Model) -> Tokenizer:
    """Lodestar reads the configuration beside a vocab.txt for itself."""
    if (pattern := model.get("pattern")) is not None:
        return Tokenizer.from_tiktoken(
            model["path"], pattern=pattern, special_tokens=model.get("special_tokens")
        )
    return Tokenizer.from_file(model["path"], lowercase=model.get("lowercase"))
