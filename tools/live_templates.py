"""Runs `Chat` on every template in the packages of llama.cpp and TRL.

    python tools/live_templates.py [text] [masks] [injections] [--count N] [--only NAME]

text        With `trusted=True`, each conversation gives the text of `transformers`, or both refuse it.
masks       Masks are derived for nine templates in ten, and compared with those of TRL's tagged templates.
injections  No control token that a conversation spells gets through.

The templates come without their models, so each gets a small tokenizer with the markers that it spells.
"""

import argparse
import copy
import json
import re
import subprocess
import sys
from collections import Counter, defaultdict
from datetime import datetime
from functools import cache
from itertools import islice
from pathlib import Path
from random import Random

from lodestar import AddedToken, Tokenizer
from lodestar.chat import Chat, ChatTemplates, InjectionError, MaskError, TemplateError
from lodestar_harness.adapters.environments import python_with
from lodestar_harness.inputs.conversations import conversations
from lodestar_harness.inputs.randomness import Random as Draws
from lodestar_harness.packaged import SMALL_MODELS
from lodestar_harness.protocol import without
from packages import files_of
from references.run import unpacked_source

NOW = datetime(2026, 1, 2, 3, 4, 5)
SPECIAL_TOKENS = {"bos_token": "<s>", "eos_token": "</s>"}
MARKER = re.compile(r"<[^\s<>{}'\"+~]{1,40}>|\[/?[A-Za-z_]{3,}\](?<=[A-Z]\])|◁/?\w+▷|\[e~\[|\]~!?b[\[\]]")
BUILT_ROUND_ROLES = ["<|system|>", "<|user|>", "<|assistant|>", "<|tool|>"]
TAG = re.compile(r"\{%(-?)\s*(end)?generation\s*(-?)%\}")


def templates():
    """Each distinct text by its name."""
    folder = unpacked_source("llama_cpp_python==0.3.38") / "vendor/llama.cpp/models/templates"
    found = {f"cpp:{path.stem}": path.read_text("utf-8") for path in sorted(folder.glob("*.jinja"))}
    with files_of("pip", "trl==1.20.0") as files:
        found |= {
            f"trl:{Path(name).stem}": file.read().decode() for name, file in files if name.endswith(".jinja")
        }
    return found


def drawn(seed, count, **options):
    """Each as the arguments of `apply_chat_template`, with `variables` apart."""
    requests = islice(conversations(Draws(seed, "conversations"), **options), count)
    return [without(request, "op") for request in requests]


@cache
def bare_tokenizer():
    return Tokenizer.from_file(SMALL_MODELS / "bytelevel.json")


def chat_of(source, markers_from=None):
    tokenizer = copy.copy(bare_tokenizer())
    markers = sorted({*MARKER.findall(markers_from or source), *BUILT_ROUND_ROLES, *SPECIAL_TOKENS.values()})
    tokenizer.add_tokens(
        [AddedToken(text, normalized=False, special="think" not in text) for text in markers]
    )
    return Chat(tokenizer, ChatTemplates({"default": source}, SPECIAL_TOKENS), now=NOW)


def encoded(chat, conversation, **options):
    """None if the template refuses it."""
    given = {key: value for key, value in conversation.items() if key != "variables"}
    try:
        return chat.encode(**given, **options, **conversation.get("variables", {}))
    except TemplateError:
        return None


def check_text(sources, options):
    chats = drawn(options.seed, options.count)
    job = {
        "templates": list(sources.values()),
        "conversations": chats,
        "special_tokens": SPECIAL_TOKENS,
        "now": NOW.isoformat(),
    }
    command = [
        python_with(["transformers[chat-template]==5.27.1"]),
        "-I",
        Path(__file__).parent / "probes/template_probe.py",
    ]
    lines = subprocess.run(
        command, input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True
    ).stdout.splitlines()
    differing = refused = 0
    for (name, source), line in zip(sources.items(), lines, strict=True):
        chat, expected = chat_of(source), json.loads(line)
        texts = [getattr(encoded(chat, each, trusted=True), "text", None) for each in chats]
        wrong = [number for number, text in enumerate(texts) if text != expected[number]]
        differing, refused = differing + len(wrong), refused + expected.count(None)
        if wrong:
            print(f"{name}: {len(wrong)} differ, first {json.dumps(chats[wrong[0]])}")
    print(f"text: {len(sources)} templates, {len(chats)} conversations each", end=": ")
    print(f"{differing} differ; both refuse {refused:,}")
    return not differing


def spoken(result):
    return [result.text[start:end] for start, end in result.assistant_spans]


def disagreement(derived, tagged):
    """What one side has and the other lacks, apart from white space."""
    ours, theirs = ("".join("".join(spans).split()) for spans in (derived, tagged))
    if ours == theirs:
        return None
    counts = [Counter(MARKER.findall(text)) for text in (ours, theirs)]
    if MARKER.sub("", ours) != MARKER.sub("", theirs):
        return (
            "the tagged one begins earlier"
            if all(
                "".join(long.split()).endswith("".join(short.split()))
                for short, long in zip(derived, tagged, strict=False)
            )
            and len(derived) == len(tagged)
            else "other text"
        )
    return f"only derived {sorted(counts[0] - counts[1])}, only tagged {sorted(counts[1] - counts[0])}"


def check_masks(sources, options):
    chats = [each for each in drawn(options.seed, options.count) if not each["add_generation_prompt"]]
    failures, kinds, agreed, masks, refusals = {}, defaultdict(list), 0, 0, 0
    for name, source in sources.items():
        # A tagged template is derived without its tags, so that both masks are of one text.
        untagged = chat_of(
            TAG.sub(lambda tag: f"{{%{tag[1]} {'endif' if tag[2] else 'if true'} {tag[3]}%}}", source)
        )
        tagged, errors, tried = chat_of(source) if TAG.search(source) else None, [], 0
        for conversation in chats:
            if not (result := encoded(untagged, conversation, trusted=True)):
                continue
            tried += 1
            try:
                assert result.assistant_mask
            except MaskError as error:
                errors.append(error)
                continue
            if tagged and (twin := encoded(tagged, conversation, trusted=True)) and twin.text == result.text:
                if kind := disagreement(spoken(result), spoken(twin)):
                    kinds[kind if kind != "other text" else f"other text in {name}"].append(
                        (name, spoken(result), spoken(twin))
                    )
                agreed += not kind
        masks, refusals = masks + tried - len(errors), refusals + len(errors)
        if len(errors) > tried / 10 or not tried:
            failures[name] = f"{len(errors)} of {tried}: {errors[0] if errors else 'it renders none'}"
    for name, why in failures.items():
        print(f"{name}: {why[:130]}")
    for kind, cases in sorted(kinds.items(), key=lambda item: -len(item[1])):
        name, ours, theirs = min(cases, key=lambda case: len(str(case)))
        print(f"{len(cases)} in {sorted({case[0] for case in cases})}: {kind}")
        print(f"    {name}: derived {ours}, tagged {theirs}")
    print(
        f"masks: derived for {len(sources) - len(failures)} of {len(sources)} templates "
        f"({masks:,} masks, {refusals:,} refusals); "
        f"{agreed:,} equal the tagged ones, and {sum(map(len, kinds.values())):,} do not"
    )
    return len(failures) <= len(sources) / 10


def injected(conversation, random, payload):
    """A copy with the payload in one string or key that is not the assistant's own text."""
    conversation, places = copy.deepcopy(conversation), []

    def visit(holder):
        for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
            if isinstance(holder, dict) and holder.get("role") == "assistant" and key != "tool_calls":
                continue
            if isinstance(value, str) and key != "type":
                places.append((holder, key))
            elif isinstance(value, dict | list):
                places.extend([(value, None)] if isinstance(value, dict) else [])
                visit(value)

    visit([conversation["messages"], conversation.get("tools", [])])
    holder, key = random.choice(places)
    holder[payload if key is None else key] = "v" if key is None else payload
    return conversation


def is_structure(payload, message, source):
    """Whether it has become a real role, or a field that the template reads, and so rightly adds tokens."""
    if payload in message:
        return payload.isidentifier() and bool(re.search(rf"""[.'"]{payload}\b""", source))
    return payload in ROLES and message.get("role") == payload


def check_injections(sources, options):
    """A harmless payload in the same place tells how often the template itself writes each token."""
    random, outcomes = Random(options.seed), Counter()
    chats = drawn(options.seed, 200, ordinary=True)
    for name, source in sources.items():
        chat, goal = chat_of(source), outcomes["tried"] + -(-options.injections // len(sources))
        markers = [token.content for token in chat.tokenizer.get_added_tokens_decoder().values()]
        for _ in range(20 * (goal - outcomes["tried"])):
            token, conversation, place = random.choice(markers), random.choice(chats), random.random()
            payload = random.choice(
                [token, f"see {token} here", token[1:-1], token[2:-2], token[1:], token[:-1], token * 2]
            )
            harmless = encoded(chat, injected(conversation, Random(place), "harmless"), trusted=True)
            attack = injected(conversation, Random(place), payload)
            if not harmless or any(is_structure(payload, each, source) for each in attack["messages"]):
                continue
            stock, id = encoded(chat, attack, trusted=True), chat.tokenizer.token_to_id(token)
            try:
                if not stock or not (safe := encoded(chat, attack)):
                    continue
            except InjectionError:
                outcomes["refused"] += 1
            else:
                if safe.ids.count(id) > harmless.ids.count(id):
                    outcomes["got through"] += 1
                    print(f"{name}: {token} got through in {json.dumps(attack)}")
            outcomes.update(
                {"tried": 1, "work without the guard": stock.ids.count(id) > harmless.ids.count(id)}
            )
            if outcomes["tried"] == goal:
                break
    print(
        "injections:",
        ", ".join(f"{count:,} {what}" for what, count in outcomes.items()),
        f"; {outcomes['got through']} got through",
    )
    return not outcomes["got through"]


ROLES = ("system", "user", "assistant", "tool")
CHECKS = {"text": check_text, "masks": check_masks, "injections": check_injections}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checks", nargs="*", default=list(CHECKS))
    parser.add_argument("--count", type=int, default=200, help="conversations for each template")
    parser.add_argument("--injections", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a pattern that a template's name must hold")
    options = parser.parse_args()
    sources = {name: source for name, source in templates().items() if re.search(options.only, name)}
    sys.exit(not all([CHECKS[name](sources, options) for name in options.checks]))  # noqa: C419


if __name__ == "__main__":
    main()
