"""How a template opens and closes the assistant's turn, learnt from a few made-up conversations."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple, TypeVar

from lodestar.chat.conversation import Conversation, Message
from lodestar.chat.errors import TemplateError
from lodestar.chat.sandbox import Template
from lodestar.chat.trials import TrialMessages as Trial

Items = TypeVar("Items", str, list[str])
# Each control token in a text, with the place at which it starts.
Finder = Callable[[str], list[tuple[int, str]]]


class Opening(NamedTuple):
    """What the model is given before it speaks."""

    header: str
    """The part that a finished turn has too."""
    rest: str
    """What a prompt may add to that, such as the start of the reasoning."""


class Turns(NamedTuple):
    """Each part is empty where the template did not show it."""

    after_user: Opening | None
    after_tool: Opening | None
    text_ends: frozenset[str]
    call_ends: frozenset[str]
    next_header: str
    """For a template that has no token to end a turn: the one that begins the user's."""
    stops: frozenset[str]
    """The tokens at which the model is declared to stop."""
    structure: frozenset[str]
    """The control tokens that the template writes around plain messages."""


class _Prober:
    def __init__(self, template: Template, like: Conversation, find: Finder, stops: Collection[str]) -> None:
        self._template, self._like, self._find, self._stops = template, like, find, stops

    def render(self, *messages: Message, prompt: bool = False) -> str:
        """Empty if the template refuses. Some take content only as parts, and some only with tools."""
        as_parts = list(map(Trial.in_parts, messages))
        has_call = any("tool_calls" in each for each in messages)
        for given, tools in ((messages, has_call), (messages, not has_call), (as_parts, has_call)):
            probe = self._like._replace(
                messages=list(given),
                tools=Trial.tools if tools else None,
                add_generation_prompt=prompt,
                continued=None,
            )
            try:
                if Trial.QUESTION in (text := probe.render(self._template)):
                    return text
            except TemplateError:
                continue
        return ""

    def opening(self, last_word: str, *before: Message) -> Opening | None:
        """That of a turn which follows these messages, of which `last_word` is the last text."""
        prompt, bare, answered = (
            _after(last_word, text)
            for text in (
                self.render(*before, prompt=True),
                self.render(*before),
                self.render(*before, Trial.answered),
            )
        )
        if not prompt or not answered or Trial.ANSWER not in answered:
            return None
        shared = _shared(prompt, answered[: answered.index(Trial.ANSWER)])
        tokens = [(at, token) for at, token in self._find(prompt) if at < len(shared)]
        if tokens and tokens[-1][0] + len(tokens[-1][1]) > len(shared):
            shared = shared[: tokens.pop()[0]]
        # Without a generation prompt, the end of the message before is what tells the model to speak.
        start = len(_shared(shared, bare or ""))
        start = max((at for at, token in tokens if at < start < at + len(token)), default=start)
        if not shared[start:].strip():
            start = tokens[-1][0] if tokens else 0
        # An opening of the reasoning is not in every turn, such as those before the last.
        end = next((at for at, token in tokens if at > start and is_about_reasoning(token)), len(shared))
        return Opening(shared[start:end], prompt[end:]) if shared[start:end].strip() else None

    def ends(self, last_word: str, said: Message, following: Message, next_word: str) -> frozenset[str]:
        """The tokens that end such a turn, as the last one and before another."""
        last = _after(last_word, self.render(Trial.asked, said)) or ""
        middle = (_after(last_word, self.render(Trial.asked, said, following)) or "").partition(next_word)[0]
        ends = [[token for _, token in self._find(text)] for text in (last, middle)]
        declared = [next((token for token in tokens if token in self._stops), None) for tokens in ends]
        shared = _shared(*ends) if middle else ends[0]
        if declared[0] and declared[0] in shared:
            return frozenset({declared[0]})
        # One that always adds its generation prompt has the next turn's header among the shared tokens.
        prompt = self.opening(Trial.QUESTION, Trial.asked)
        if prompt and prompt.header in last:
            shared = shared[:1]
        if shared:
            return frozenset({shared[-1]})
        return frozenset(tokens[0] for tokens in ends if tokens) if ends[0] else frozenset()


def _shared(one: Items, other: Sequence[Any]) -> Items:
    """The start that both have."""
    pairs = enumerate(zip(one, other, strict=False))
    return one[: next((at for at, (left, right) in pairs if left != right), len(other))]


def _after(word: str, text: str) -> str | None:
    return text.rpartition(word)[2] if word in text else None


def is_about_reasoning(token: str) -> bool:
    """Whether it opens or closes the model's reasoning, which some formats write inside the content."""
    return any(word in token.lower() for word in ("think", "thought", "reason"))


def learn_turns(template: Template, like: Conversation, find: Finder, stops: Collection[str]) -> Turns:
    """`like` gives the variables. `stops` are the tokens at which the model is declared to stop."""
    prober = _Prober(template, like, find, stops)
    calls = Trial.called(), Trial.called(as_string=True)
    call = next((each for each in calls if Trial.ARGUMENT in prober.render(Trial.asked, each)), None)
    system = prober.render(Trial.system, Trial.asked)
    ordinary = system + prober.render(Trial.asked, Trial.answered, Trial.asked_again, prompt=True)
    between = (_after(Trial.ANSWER, ordinary) or "").partition(Trial.NEXT_QUESTION)[0]
    return Turns(
        prober.opening(Trial.QUESTION, Trial.asked),
        prober.opening(Trial.RESULT, Trial.asked, call or Trial.answered, Trial.returned),
        prober.ends(Trial.ANSWER, Trial.answered, Trial.asked_again, Trial.NEXT_QUESTION),
        prober.ends(Trial.ARGUMENT, call, Trial.returned, Trial.RESULT) if call else frozenset(),
        next((token for at, token in find(between) if not between[:at].strip()), ""),
        frozenset(stops),
        frozenset(token for _, token in find(ordinary)),
    )
