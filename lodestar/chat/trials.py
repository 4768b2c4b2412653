"""Made-up messages, with which to find out what a template does."""

from typing import Any, ClassVar

from lodestar.chat.conversation import Message

_CALL_ID = "call00001"
_CITY = {"city": {"type": "string", "description": "Its name."}}
_FUNCTION = {
    "name": "weather",
    "description": "Tells it.",
    "parameters": {"type": "object", "properties": _CITY, "required": ["city"]},
}


class TrialMessages:
    """Messages with a word of their own in each text, so that its place in a rendering can be seen."""

    INSTRUCTION, QUESTION, ANSWER, NEXT_QUESTION = "Zsystem", "Zquestion", "Zanswer", "Zfollowing"
    ARGUMENT, RESULT = "Zargument", "Zresult"

    system: ClassVar[Message] = {"role": "system", "content": INSTRUCTION}
    asked: ClassVar[Message] = {"role": "user", "content": QUESTION}
    answered: ClassVar[Message] = {"role": "assistant", "content": ANSWER}
    asked_again: ClassVar[Message] = {"role": "user", "content": NEXT_QUESTION}
    returned: ClassVar[Message] = {
        "role": "tool",
        "name": "weather",
        "tool_call_id": _CALL_ID,
        "content": RESULT,
    }
    tools: ClassVar[list[dict[str, Any]]] = [{"type": "function", "function": _FUNCTION}]

    @classmethod
    def called(cls, *, as_string: bool = False) -> Message:
        """The assistant's call of the tool. Some templates want its arguments as a string of JSON."""
        arguments = f'{{"city": "{cls.ARGUMENT}"}}' if as_string else {"city": cls.ARGUMENT}
        call = {"id": _CALL_ID, "type": "function", "function": {"name": "weather", "arguments": arguments}}
        return {"role": "assistant", "content": "", "tool_calls": [call]}

    @staticmethod
    def in_parts(message: Message) -> Message:
        """The message with its content as a list of parts."""
        return message | {"content": [{"type": "text", "text": message["content"]}]}
