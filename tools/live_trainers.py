"""Compares Lodestar's trainers with those of the pinned tokenizers.

python tools/live_trainers.py random [--count 10000] [--seed 0]
python tools/live_trainers.py real [--text FILE...] [--characters N] [--models DIR]
"""

import argparse
import json
import sys
from pathlib import Path

from lodestar import Tokenizer, trainers
from lodestar.corpus import batches, read_documents
from lodestar_harness.adapters.drivers.base import trained, trainer_for
from lodestar_harness.adapters.registry import open_candidate
from lodestar_harness.compare.loop import compare
from lodestar_harness.compare.side import Loader, Side
from lodestar_harness.inputs.cases import TRAININGS, Case
from lodestar_harness.inputs.probes import Probe, random_trainings
from lodestar_harness.inputs.trainings import UNTRAINED, from_file
from lodestar_harness.packaged import SMALL_MODELS
from lodestar_harness.protocol import failed
from lodestar_harness.report import Finding
from lodestar_harness.report.sentences import finding_lines
from lodestar_harness.suites.model_files import resolve
from lodestar_harness.suites.suite import read_suite

ROOT = Path(__file__).parents[1]
# Each probe brings a tokenizer.json of its own.
HOST = {"format": "tokenizer.json", "path": str(SMALL_MODELS / "characters.json")}
# Of the real suite.
MODELS = ("gpt2", "qwen3", "llama-2", "bert", "t5")
FOLLOW_HASHES = {"limit_alphabet", "continuing_subword_prefix", "end_of_word_suffix"}


def repeats_a_run(oracle, probe):
    """Whether `alphabet_order` repeats a run of the oracle, where that depends on its hash order."""
    request = probe.request
    if json.loads(probe.variant)["model"]["type"] != "WordPiece" and not FOLLOW_HASHES & {
        *request["trainer"]
    }:
        return True
    [reply] = oracle.tokenizer.run([request])
    expected, tokenizer = reply["trained"]["model"], Tokenizer.from_str(probe.variant)
    trainer = trainer_for(tokenizer, trainers, request)
    trainer.alphabet_order = sorted(expected["vocab"], key=expected["vocab"].get)
    return trained(tokenizer, trainer, request)["trained"]["model"] == expected


def problem(oracle, ours, probe):
    """The lines that say how a training differs, if it does."""
    [trial] = compare(oracle, ours, [probe])
    if failed(trial.expected):
        return [f"the oracle fails: {trial.expected['message']}"]
    if trial.field:
        sides = {"expected": trial.expected, "actual": trial.actual}
        return finding_lines(Finding(field=trial.field, request=probe.request, replay=[], **sides))
    return [] if repeats_a_run(oracle, probe) else ["the model differs, given the oracle's alphabet_order"]


def differences(probes):
    """Prints each training that differs, and returns how many did."""
    total = failures = 0
    with Loader(open_candidate("tokenizers")) as theirs, Loader(open_candidate("lodestar")) as ours:
        for probe in probes:
            total += 1
            if lines := problem(Side(theirs, HOST, reference=True), Side(ours, HOST), probe):
                failures += 1
                print(probe.id, *lines, sep="\n  ", flush=True)
        print(f"{total - failures:,} of {total:,} trainings give the result of {theirs.tokenizer.label}")
    return failures


def real_trainings(folder, texts, size):
    """Each model's pipeline and special tokens, under each trainer."""
    suite = read_suite("real")
    for entry in (each for each in suite.models if each.name in MODELS):
        name = entry.name
        document = json.loads(Tokenizer.from_file(resolve(entry, suite, folder)["path"]).to_str())
        special = [token["content"] for token in document["added_tokens"] if token["special"]]
        for kind, model in UNTRAINED.items():
            settings = {"vocab_size": size, "special_tokens": special}
            if kind == "WordPiece" and name != "bert":
                # These pipelines keep "##" within words, where tokenizers miscounts.
                settings["continuing_subword_prefix"] = "\U000f0000"
            untrained = document | {"model": model, "added_tokens": [], "post_processor": None}
            request = from_file({"op": "train", "texts": texts, "trainer": settings})
            yield Probe(f"{name}, {kind}", "", request, json.dumps(untrained))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("check", choices=["random", "real"])
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--models", type=Path, help="A folder of local model files.")
    parser.add_argument("--text", nargs="+", default=sorted((ROOT / "docs").glob("*.md")))
    parser.add_argument("--characters", type=int, default=1_000_000, help="The most from each file.")
    parser.add_argument("--vocab-size", type=int, default=8000)
    options = parser.parse_args()
    if options.check == "random":
        case = Case(id=f"seed-{options.seed}", generate=TRAININGS, seed=options.seed, count=options.count)
        probes = random_trainings(case)
    else:
        texts = [
            text for file in options.text for text in next(batches(read_documents(file), options.characters))
        ]
        probes = real_trainings(options.models, texts, options.vocab_size)
    sys.exit(differences(probes) > 0)


if __name__ == "__main__":
    main()
