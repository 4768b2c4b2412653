"""What passes, what fails, and what is no verdict at all."""

import io
import json
import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from faults import sound_releases as sound
from faults.release_faults import FAULTS
from faults.sound_releases import WIDTH, added_token, safetensors, small, write_release
from lodestar import Tokenizer
from lodestar.adaptation import extend
from lodestar.formats import hub
from lodestar.trainers import WordCounts
from lodestar_harness.audit.patches import apply_patches
from lodestar_harness.diff.search.natural_text import natural_texts
from lodestar_harness.report import Patch

QUICK = ("--cases", 0, "--skip", "AutoTokenizer")


def test_the_terminal_and_the_page_open_with_the_summary(audit):
    result = audit(write_release(FAULTS["long-sentences"].planted(), "model"), *QUICK, "--html", "a.html")
    heading, problem, affects, remedy, note = result.printed.splitlines()[:5]
    assert heading == "Summary of model: 1 fault"
    assert "sentence_bert_config.json: max_seq_length=1024: the model has only 512 positions" in problem
    assert affects.endswith("texts of over 512 tokens")
    assert remedy.endswith("Set max_seq_length to 512 in sentence_bert_config.json")
    assert "No base model was compared" in note
    for line in (
        "  512  config.json: max_position_embeddings",
        "  512  tokenizer_config.json: model_max_length",
    ):
        assert line in result.printed
    page = Path("a.html").read_text("utf-8")
    assert page.index("Set max_seq_length to 512") < page.index("<h2>Configuration")


def test_a_sound_gguf_passes_with_limits_unless_strict(audit):
    folder = write_release(sound.llama3(), "model")
    result = audit(folder, *QUICK)
    assert (result.status, result.report["verdict"], result.report["proved"]) == (
        0,
        "passed with limits",
        False,
    )
    assert {item["kind"] for item in result.summary} == {"limit"}
    assert "EQUIVALENT" not in result.printed
    assert audit(folder, *QUICK, "--strict").status == 1


@pytest.mark.parametrize(
    ("files", "skip"),
    [
        ({"pytorch_model.bin": b"PK"}, "weights"),
        ({"model.safetensors": safetensors({"unheard.of": (3, WIDTH)})}, "weights"),
        ({"README.md": "---\nbase_model: [/nowhere/at/all]\n---\n"}, "base"),
        ({"README.md": "\ufeff---\r\nbase_model: [\r\n---\r\n"}, "base"),
        ({"ranks.tiktoken": small("ranks.tiktoken")}, "ranks.tiktoken"),
    ],
)
def test_a_part_that_cannot_be_checked_exits_with_2_until_it_is_skipped(audit, files, skip):
    folder = write_release(
        {"tokenizer.json": small("metaspace.json") | {"pre_tokenizer": None}} | files, "model"
    )
    result = audit(folder)
    assert (result.status, [item["kind"] for item in result.summary]) == (2, ["unchecked"])
    assert f"give --skip {skip}" in result.printed
    assert audit(folder, "--skip", skip).status == 0


def test_a_single_check_is_skipped_by_its_own_name(audit):
    names = {"additional_special_tokens": ["<extra_id_0>"]}
    folder = write_release(sound.model_alone() | {"tokenizer_config.json": names}, "model")
    assert audit(folder, *QUICK).status == 2
    assert audit(folder, *QUICK, "--skip", "tokenizer_config.json/misspelt").status == 2
    assert audit(folder, *QUICK, "--skip", "tokenizer_config.json/additional_special_tokens").status == 0


def test_base_overrides_the_card_and_must_exist(audit):
    folder = write_release(sound.fine_tune() | {"README.md": "---\nbase_model: /nowhere\n---\n"}, "model")
    for base in ("base", "base/tokenizer.json"):
        result = audit(folder, *QUICK, "--base", base)
        assert (result.status, "Accepted: 1 appended token" in result.printed) == (0, True)
    assert audit(folder, *QUICK, "--base", "./nowhere").status == 2


def test_appended_entries_and_their_merges_are_accepted(audit):
    files = {"../base/tokenizer.json": small("prepend.json"), "tokenizer.json": small("prepend.json")}
    files["tokenizer.json"]["model"]["vocab"]["▁the▁the"] = 1200
    files["tokenizer.json"]["model"]["merges"].append(["▁the", "▁the"])
    assert audit(write_release(files, "model"), "--base", "base").status == 0


def test_an_extension_is_accepted_with_the_share_of_text_that_it_changes(audit):
    base = Tokenizer.from_str(json.dumps(small("bytelevel.json")))
    longer = extend(base, base.count_words(natural_texts()), base.get_vocab_size() + 50).tokenizer
    files = {"../base/tokenizer.json": small("bytelevel.json"), "tokenizer.json": json.loads(longer.to_str())}
    result = audit(write_release(files, "model"), *QUICK, "--base", "base")
    said = re.search(
        r"Accepted: 50 appended tokens. They change the ids of ([\d.]+)%", " ".join(result.printed.split())
    )
    assert result.status == 0 and 1 < float(said[1]) < 100


def test_an_extension_by_new_characters_is_accepted(audit):
    base = Tokenizer.from_str(json.dumps(small("prepend.json")))
    longer = extend(base, WordCounts({"▁ᚠᚢᚦ": 5}), base.get_vocab_size() + 6).tokenizer
    files = {"../base/tokenizer.json": small("prepend.json"), "tokenizer.json": json.loads(longer.to_str())}
    result = audit(write_release(files, "model"), *QUICK, "--base", "base")
    assert (result.status, "Accepted: 6 appended tokens" in result.printed) == (0, True)


def test_a_piece_appended_to_a_model_file_is_accepted(audit):
    piece = b"\n\x08\n\x06<tool>"
    files = {"../base/tokenizer.model": small("bpe.model"), "tokenizer.model": small("bpe.model") + piece}
    result = audit(write_release(files, "model"), "--base", "base")
    assert (result.status, "Accepted: 1 appended token" in result.printed) == (0, True)


@pytest.mark.parametrize(
    ("model", "asked", "status"),
    [
        ({"model_type": "roberta", "max_position_embeddings": 514, "pad_token_id": 1}, 512, 0),
        ({"model_type": "roberta", "max_position_embeddings": 514, "pad_token_id": 1}, 514, 1),
        ({"model_type": "qwen2", "max_position_embeddings": 32768}, 131072, 0),
        ({"model_type": "bert", "max_position_embeddings": 512}, int(1e30), 0),
        ({"text_config": {"model_type": "bert", "max_position_embeddings": 512}}, 513, 1),
    ],
)
def test_model_max_length_must_fit_a_table_of_positions(audit, model, asked, status):
    files = {"config.json": model, "tokenizer_config.json": {"model_max_length": asked}}
    folder = write_release(files | {"tokenizer.json": small("bytelevel.json")}, "model")
    assert audit(folder, *QUICK).status == status


def test_rows_of_other_vocabularies_are_not_counted(audit):
    shapes = {"wte.weight": (1280, WIDTH), "audio_tower.embed_tokens.weight": (16, WIDTH)}
    files = {"tokenizer.json": small("bytelevel.json"), "model.safetensors": safetensors(shapes)}
    assert audit(write_release(files, "model")).status == 0


def test_added_tokens_that_decode_as_they_should_pass(audit):
    tokenizer = small("bytelevel.json")
    texts = ("<｜end▁of▁sentence｜>", "東京", "   ", "a b")
    tokenizer["added_tokens"] += [added_token(number, text, False) for number, text in enumerate(texts, 1202)]
    assert audit(write_release({"tokenizer.json": tokenizer}, "model")).status == 0


def test_of_weights_on_the_hub_only_the_headers_of_the_needed_shards_are_read(audit, monkeypatch, tmp_path):
    shards = {"wte.weight": "a.safetensors", "h.0.weight": "b.safetensors"}
    files = {
        "tokenizer.json": small("bytelevel.json"),
        "model.safetensors.index.json": {"weight_map": shards},
    }
    write_release(files, "remote")
    streams = {}

    def opened(name, **_):
        streams[name] = io.BytesIO(safetensors({"wte.weight": (1201, 1024)}))
        streams[name].close = lambda: None
        return streams[name]

    monkeypatch.setattr(hub, "list_repo_files", lambda *_, **__: [*files, *shards.values()])
    monkeypatch.setattr(hub, "hf_hub_download", lambda _, file, **__: str(tmp_path / "remote" / file))
    monkeypatch.setattr(hub, "HfFileSystem", lambda token: SimpleNamespace(open=opened))
    result = audit("owner/model")
    assert (result.status, "1,201 rows" in result.summary[0]["problem"]) == (1, True)
    assert {name: stream.tell() < 1000 for name, stream in streams.items()} == {
        "owner/model/a.safetensors": True
    }


@pytest.mark.parametrize(
    "text", ['{"a":1.50,"b":{"c":1}}', '\ufeff{\r\n\t"a": 1.50,\r\n\t"b": {"c": 1}\r\n}\r\n']
)
def test_a_patch_leaves_the_rest_of_a_file_as_it_was(tmp_path, text):
    (path := tmp_path / "a.json").write_bytes(text.encode())
    apply_patches(tmp_path, [Patch("a.json", ("b", "c"), "é"), Patch("a.json", ("d",), None)])
    assert json.loads(path.read_bytes()) == {"a": 1.5, "b": {"c": "é"}, "d": None}
    assert path.read_bytes().startswith(text[: text.index('"b"')].encode())
