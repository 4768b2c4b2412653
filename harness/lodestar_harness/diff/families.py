"""Which causes are shown as one finding, where no repair tells what they have in common."""

from dataclasses import replace

from lodestar_harness.diff.causes import Cause, Effect
from lodestar_harness.diff.characters import Kind

_WRONG_RESULTS = (Effect.OTHER_FIELD, Effect.OTHER_SPACING)
_MOST_NAMED = 3
# The kinds that one wrong character class touches together. The rest change with the version of Unicode.
_CLASSES = {
    **dict.fromkeys((Kind.SPACE, Kind.WHITE_SPACE, Kind.OTHER_SPACE, Kind.CONTROL), Kind.SPACE),
    **dict.fromkeys((Kind.LETTER, Kind.DIGIT, Kind.PUNCTUATION), Kind.LETTER),
}


def family_of(cause: Cause) -> object:
    """Equal for causes that look like one defect.

    One character class or table touches several kinds of character with the same effect. A decoder either
    fails or gives other text, on whichever tokens. A setting is one piece of code, however it goes wrong.
    """
    if isinstance(cause.topic, Kind):
        return replace(cause, topic=_CLASSES.get(cause.topic, Kind.UNASSIGNED), waivers=())
    if cause.stage == "decoder":
        return cause.stage, cause.effect in _WRONG_RESULTS
    return cause.topic


def joint_sentence(causes: list[Cause]) -> str:
    """The title of one family's causes."""
    first = causes[0]
    topics = sorted({cause.topic.value for cause in causes})
    if len(topics) == 1:
        topic = topics[0]
    elif first.stage == "decoder":
        topic = "decoding " + ", ".join(each.removeprefix("decoding ") for each in topics)
    else:
        topic = ", ".join(topics) if len(topics) <= _MOST_NAMED else "characters of many kinds"
    effects = dict.fromkeys(cause.sentence_about("").removeprefix(": ") for cause in causes)
    return ": ".join(filter(None, (topic, "; ".join(effects))))
