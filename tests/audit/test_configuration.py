"""Each contradiction is planted in a sound folder, and must fail just the checks that it concerns."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from audit.folders import chat_model, small, written
from shipped.small_models import gguf, scored

ONLY = ("--only", "configuration")
TOKENIZER, NAMES, MAP, ADDED, MODEL, GENERATION = chat_model()
PADDING = {"direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "<unk>"}
TRUNCATION = {"max_length": 128, "stride": 0, "strategy": "LongestFirst"}


def template_with(number):
    processor = small("metaspace.json")["post_processor"]
    processor["special_tokens"]["<s>"]["ids"] = [number]
    return processor


def listed_as(number):
    *tokens, last = small("metaspace.json")["added_tokens"]
    return [*tokens, last | {"id": number}]


def planted(changes):
    return {name: document | changes.get(name, {}) for name, document in chat_model().items()}


# The changes by file; the first check that fails; a part of its message.
CONTRADICTIONS = [
    *(
        case
        for role in ("bos", "eos", "pad")
        for case in (
            ({NAMES: {f"{role}_token": "<x>"}}, f"{NAMES}/{role}_token=<x>", "is not in tokenizer.json"),
            ({MAP: {f"{role}_token": {"content": "<x>"}}}, f"{MAP}/{role}_token=<x>", "is not in"),
            ({MAP: {f"{role}_token": "[INST]"}}, f"{MAP}/{role}_token=[INST]", f"{NAMES} has"),
            ({MODEL: {f"{role}_token_id": 1200}}, f"{MODEL}/{role}_token_id=1200", f"the {role}_token of"),
            ({GENERATION: {f"{role}_token_id": 1200}}, f"{GENERATION}/{role}_token_id=1200", '"[INST]"'),
            ({MODEL: {f"{role}_token_id": 1202}}, f"{MODEL}/{role}_token_id=1202", "is no token"),
        )
    ),
    ({GENERATION: {"eos_token_id": [1200, 1201]}}, f"{GENERATION}/eos_token_id=[1200,1201]", "is 2"),
    ({GENERATION: {"eos_token_id": [2, 9999]}}, f"{GENERATION}/eos_token_id=[2,9999]", "is no token"),
    ({MODEL: {"eos_token_id": "2"}}, f"{MODEL}/eos_token_id=2", "no id"),
    ({MODEL: {"image_token_index": 4000}}, f"{MODEL}/image_token_index=4000", "is no token"),
    ({MODEL: {"text_config": {"bos_token_id": 2}}}, f"{MODEL}/text_config.bos_token_id=2", "is 1"),
    ({MODEL: {"vocab_size": 1201}}, f"{MODEL}/vocab_size=1201", '1201 is "[/INST]"'),
    ({MODEL: {"text_config": {"vocab_size": 1200}}}, f"{MODEL}/text_config.vocab_size=1200", "no row"),
    ({NAMES: {"add_bos_token": False}}, f"{NAMES}/add_bos_token=false", 'starts a text with "<s>"'),
    ({NAMES: {"add_eos_token": True}}, f"{NAMES}/add_eos_token=true", "ends a text with no special"),
    ({TOKENIZER: {"post_processor": None}}, f"{NAMES}/add_bos_token=true", "with no special token"),
    ({TOKENIZER: {"post_processor": template_with(2)}}, f"{TOKENIZER}/post_processor", 'but 2 is "</s>"'),
    ({TOKENIZER: {"added_tokens": listed_as(1300)}}, f"{TOKENIZER}/added_tokens", "gets 1201"),
    ({TOKENIZER: {"truncation": TRUNCATION}}, f"{TOKENIZER}/truncation=128", "to 128 tokens"),
    ({TOKENIZER: {"padding": PADDING | {"strategy": {"Fixed": 9}}}}, f"{TOKENIZER}/padding=9", "to 9"),
    ({TOKENIZER: {"padding": PADDING | {"strategy": "BatchLongest"}}}, f"{TOKENIZER}/padding", "longest"),
    ({NAMES: {"additional_special_tokens": ["[INST]", "<x>"]}}, f"{NAMES}/additional_special_tokens", "<x>"),
    (
        {NAMES: {"added_tokens_decoder": {"1201": {"content": "[INST]"}}}},
        f"{NAMES}/added_tokens_decoder",
        "1201 here, and 1200",
    ),
    ({ADDED: {"<x>": 1202}}, f"{ADDED}/ids", "is not in tokenizer.json"),
]
HARMLESS = [
    {},
    {MODEL: {"vocab_size": 1280}},
    {MODEL: {"pad_token_id": -1}, GENERATION: {"pad_token_id": None}},
    {GENERATION: {"eos_token_id": [1201, 2]}},
    {NAMES: {"eos_token": "[/INST]"}, MAP: {"eos_token": "[/INST]"}, GENERATION: {"eos_token_id": [2, 1201]}},
    {NAMES: {"added_tokens_decoder": {}, "mask_token": None}},
]


@pytest.mark.parametrize(("changes", "check", "message"), CONTRADICTIONS, ids=[c[1] for c in CONTRADICTIONS])
def test_a_planted_contradiction_is_named(audit, changes, check, message):
    result = audit(written(planted(changes)), *ONLY)
    assert result.status == 1
    assert next(iter(result.failed)) == check
    assert message in result.failed[check]["failure"]


@pytest.mark.parametrize("changes", HARMLESS)
def test_what_models_do_on_purpose_passes(audit, changes):
    result = audit(written(planted(changes)), *ONLY)
    assert (result.status, result.failed, result.checks("skipped")) == (0, {}, {})
    assert len(result.checks("passed")) > 15


def test_a_token_that_nothing_declares_is_no_fault(audit):
    files = {TOKENIZER: small("metaspace.json"), NAMES: {}, MODEL: {"vocab_size": 1202}}
    assert audit(written(files), *ONLY).status == 0


def test_without_names_the_ids_must_be_special_and_agree(audit):
    files = {TOKENIZER: small("bytelevel.json"), MODEL: {"bos_token_id": 7, "eos_token_id": 1200}}
    result = audit(written(files | {GENERATION: {"eos_token_id": 1201}}), *ONLY)
    assert list(result.failed) == [f"{MODEL}/bos_token_id=7", f"{GENERATION}/eos_token_id=1201"]


def test_a_model_file_is_held_to_what_it_can_hold(audit):
    names = {"add_bos_token": True, "pad_token": "<new>"}
    files = {"tokenizer.model": small("bpe.model"), NAMES: names, ADDED: {"<new>": 5000}}
    result = audit(written(files | {MODEL: {"pad_token_id": 5000}}), *ONLY)
    assert (result.status, list(result.checks("skipped"))) == (0, [f"{NAMES}/add_bos_token"])
    result = audit(written(files | {MODEL: {"vocab_size": 5000}}), *ONLY)
    assert list(result.failed) == [f"{MODEL}/vocab_size=5000"]


def test_an_original_that_lodestar_refuses_is_still_held_to_its_configuration(audit):
    files = planted({MODEL: {"eos_token_id": 1}})
    files[TOKENIZER]["model"]["dropout"] = 0.1
    assert list(audit(written(files), *ONLY).failed) == [f"{MODEL}/eos_token_id=1"]


def test_the_ids_in_a_gguf_file_are_held_to_the_configuration(audit):
    files = {"a.gguf": gguf(scored()), "b.gguf": gguf(scored() | {"eos_token_id": 1})}
    result = audit(
        written(files | {NAMES: {"eos_token": "</s>"}}), "--only", "b.gguf", "--replay", '{"text": "a"}'
    )
    assert list(result.failed) == ["b.gguf/eos_token_id=1"]
    written({MODEL: {"eos_token_id": 2}})
    assert list(audit("model", "--original", "b.gguf", *ONLY).failed) == ["b.gguf/eos_token_id=1"]


def test_files_as_an_editor_saves_them_give_the_same_result(audit):
    files = planted({MODEL: {"eos_token_id": 1}})
    saved = {name.title(): "\ufeff" + json.dumps(each, indent=1) + "\r\n\r\n" for name, each in files.items()}
    assert list(audit(written(saved), *ONLY).failed) == [f"{MODEL}/eos_token_id=1"]


@pytest.mark.parametrize("content", ['{"a": 1,}', "[]", b"\xff\xfe{\0}\0", ""])
def test_a_damaged_configuration_is_named(audit, content):
    result = audit(written(chat_model() | {GENERATION: content}), *ONLY)
    assert result.status == 2
    assert GENERATION in result.printed


def test_a_waiver_holds_for_one_value_and_must_be_needed(audit):
    Path("waivers.yaml").write_text("contradictions: [{check: tokenizer.json/truncation=128, reason: meant}]")

    def run(truncation):
        return audit(written({TOKENIZER: small("metaspace.json") | truncation}), "--waivers", "waivers.yaml")

    result = run({"truncation": TRUNCATION})
    assert result.status == 0
    assert "1 contradiction waived" in result.printed
    stale = "waivers/waiver tokenizer.json/truncation=128"
    assert list(run({}).failed) == [stale]
    assert list(run({"truncation": TRUNCATION | {"max_length": 64}}).failed) == [
        f"{TOKENIZER}/truncation=64",
        stale,
    ]


def test_a_token_stays_text_in_every_report(audit):
    folder = written(planted({NAMES: {"mask_token": "<script>\x1b[2J"}}))
    result = audit(folder, *ONLY, "--junit", "a.xml", "--html", "a.html")
    assert result.status == 1
    assert "\x1b[2J" not in result.printed
    assert ElementTree.parse("a.xml").getroot().get("failures") == "1"
    page = Path("a.html").read_text("utf-8")
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
