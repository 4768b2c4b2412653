"""Conversations to ids, through a model's chat template. With `lodestar-core`, it needs the `chat` extra."""

from lodestar.chat.errors import ChatError, InjectionError, MaskError, TemplateError
from lodestar.errors import MissingDependencyError

try:
    from lodestar.chat.chat import Chat, EncodedChat, chat_source
    from lodestar.chat.examples import Example, example_of
    from lodestar.chat.templates import ChatTemplates
    from lodestar.chat.trials import TrialMessages
except ModuleNotFoundError as error:
    raise MissingDependencyError("lodestar.chat needs jinja2: pip install 'jinja2>=3.1.6'.") from error

__all__ = [
    "Chat",
    "ChatError",
    "ChatTemplates",
    "EncodedChat",
    "Example",
    "InjectionError",
    "MaskError",
    "TemplateError",
    "TrialMessages",
    "chat_source",
    "example_of",
]
