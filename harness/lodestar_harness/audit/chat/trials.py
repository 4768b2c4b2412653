"""Small conversations with a word of their own in each text, so that what a template loses can be seen."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from lodestar.chat import ChatError, ChatTemplates, TrialMessages
from lodestar_harness.inputs.conversations import FIXED_TIME, Message

_SYSTEM, _ASKED, _ANSWERED = TrialMessages.system, TrialMessages.asked, TrialMessages.answered
_ASKED_AGAIN, _RESULT, _TOOLS = TrialMessages.asked_again, TrialMessages.returned, TrialMessages.tools
_WORDS = {
    TrialMessages.INSTRUCTION: "the system prompt",
    TrialMessages.QUESTION: "the user's message",
    TrialMessages.ANSWER: "the assistant's message",
    TrialMessages.NEXT_QUESTION: "the user's last message",
    TrialMessages.ARGUMENT: "the call",
    TrialMessages.RESULT: "the tool's result",
}


class Trial(NamedTuple):
    """One shape of conversation."""

    name: str
    messages: list[Message]
    tools: list[dict[str, Any]] | None = None


PROMPT = Trial("a question", [_ASKED])
FINISHED = Trial("a question with its answer", [_ASKED, _ANSWERED])
SECOND_PROMPT = Trial("a second question", [_ASKED, _ANSWERED, _ASKED_AGAIN])
ORDINARY = (
    PROMPT,
    FINISHED,
    SECOND_PROMPT,
    Trial("a question after a system prompt", [_SYSTEM, _ASKED]),
    Trial("a finished conversation with a system prompt", [_SYSTEM, _ASKED, _ANSWERED]),
    Trial("a second question after a system prompt", [_SYSTEM, _ASKED, _ANSWERED, _ASKED_AGAIN]),
)
# Many sound templates are not meant for these.
UNUSUAL = (
    Trial("a call and its result", [_ASKED, TrialMessages.called(), _RESULT], _TOOLS),
    Trial(
        "a call with its arguments as a string",
        [_ASKED, TrialMessages.called(as_string=True), _RESULT],
        _TOOLS,
    ),
    Trial("a developer message", [_SYSTEM | {"role": "developer"}, _ASKED]),
    Trial("a later system message", [_ASKED, _ANSWERED, _SYSTEM, _ASKED_AGAIN]),
    Trial("a content in parts", [TrialMessages.in_parts(_ASKED)]),
)


class Renderer:
    """Of one file's templates."""

    def __init__(self, templates: ChatTemplates) -> None:
        self.templates = templates
        self.refusal = ""
        """The latest."""
        # Some templates for images take a content only in parts, and some for tools need at least one.
        for in_parts, tools in ((False, None), (True, None), (False, _TOOLS)):
            self._in_parts, self._tools = in_parts, tools
            if TrialMessages.QUESTION in (self.text(PROMPT) or ""):
                break
        else:
            self._in_parts, self._tools = False, None

    def text(self, trial: Trial) -> str | None:
        """None if the template refuses it. One that the assistant does not end gets a generation prompt."""
        messages = trial.messages
        if self._in_parts:
            messages = [
                TrialMessages.in_parts(each) if isinstance(each["content"], str) else each
                for each in messages
            ]
        is_prompt = messages[-1]["role"] != "assistant"
        try:
            return self.templates.render(
                messages, trial.tools or self._tools, is_prompt, datetime.fromisoformat(FIXED_TIME)
            )
        except ChatError as error:
            self.refusal = str(error)
            return None

    def losses(self, trials: tuple[Trial, ...]) -> Iterator[str]:
        """What the template silently leaves out of each."""
        for trial in trials:
            given, text = json.dumps(trial.messages), self.text(trial)
            if text is not None and (lost := [_WORDS[w] for w in _WORDS if w in given and w not in text]):
                yield f"drops {' and '.join(lost)} from {trial.name}"

    def remarks(self) -> Iterator[str]:
        """What a user should know, and sound templates do too."""
        if refused := [trial.name for trial in (*ORDINARY, *UNUSUAL) if self.text(trial) is None]:
            yield f"refuses {', '.join(refused)}"
        yield from self.losses(UNUSUAL)
        prompt, finished, second = map(self.text, (PROMPT, FINISHED, SECOND_PROMPT))
        if prompt and finished and not finished.startswith(prompt):
            yield "writes a finished turn with a different start than its prompt"
        if finished and second and not second.startswith(finished):
            yield "rewrites a turn once another follows, so a cache of the prefix is lost"
