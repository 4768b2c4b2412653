"""Runs `lodestar diff` for each peer on each tokenizer.json of the real-model suite, and writes the table.

npm install --prefix examples/node
python tools/compare_peers.py --models FOLDER
"""

import argparse
import json
import platform
import re
import time
from pathlib import Path

import msgspec

from lodestar_harness.adapters.environments import oracle_for
from lodestar_harness.diff.plan import DEFAULT_CASES
from lodestar_harness.diff.run import Settings, run_diff
from lodestar_harness.diff.sides import SideName, Sides
from lodestar_harness.files import write_atomically
from lodestar_harness.fixtures.resolving import resolve
from lodestar_harness.fixtures.suites import read_suite
from lodestar_harness.protocol import Model
from lodestar_harness.report import Finding, Report
from lodestar_harness.report.evidence import describe
from lodestar_harness.report.formats import as_json

PEERS = {
    "tokenizers 1.0": "tokenizers==1.0.0",
    **{name: name for name in ("gigatoken", "fastokens", "tokie", "kitoken", "transformers")},
    "tokenizers.js": "cmd:node examples/node/candidate.mjs",
}
INTRODUCTION = """\
# Peers against the reference

Each cell is one `lodestar diff MODEL --candidate PEER` against {oracle}, with seed 0 and the
default budget of {cases:,} random inputs. It counts the findings that change the ids of plain text, plus all
others: settings, other fields and decoding. A finding is a cause, so the count does not measure how often
users meet it. What a peer does not offer is not compared. The "rebuilt" models are not their makers'
published files. `transformers` runs as `AutoTokenizer` on hub models, and as `PreTrainedTokenizerFast` on
bare files. Whether a slow input counts as a hang depends on the machine and its load.

Written by `python tools/compare_peers.py --models FOLDER{selection}` on {system}.
"""

Results = dict[tuple[str, str], Report]


def findings(report: Report) -> list[Finding]:
    return [finding for check in report.checks() for finding in check.findings]


def changes_plain_ids(finding: Finding) -> bool:
    request = finding.request
    settings = any(value for key, value in request.items() if key not in ("op", "text")) or "pair" in request
    plain = (
        isinstance(request.get("text"), str) and request.get("add_special_tokens") is False and not settings
    )
    return plain and finding.field in ("ids", "failure")


def cell(report: Report) -> str:
    found = findings(report)
    if any(finding.field == "load" for finding in found):
        return "refuses"
    plain = sum(map(changes_plain_ids, found))
    return f"{plain} + {len(found) - plain}" if found else "**same**"


def code(text: str) -> str:
    """A code span that is safe inside a table."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}".replace("|", "\\|")


def table(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def causes(peer: str, models: list[str], results: Results) -> str:
    by_cause: dict[str, dict[str, Finding]] = {}
    for model in models:
        for finding in findings(results[model, peer]):
            if finding.field != "load":
                by_cause.setdefault(finding.cause, {}).setdefault(model, finding)
    rows = []
    for cause, found in sorted(by_cause.items()):
        shown = {
            model: describe({key: value for key, value in each.request.items() if value is not False})
            for model, each in found.items()
        }
        first = min(shown, key=lambda model: len(shown[model]))
        rows.append(
            [cause, code(shown[first]), ", ".join([f"**{first}**", *(m for m in found if m != first)])]
        )
    return (
        table(["Cause", "Minimal input", "Models (the input is for the first)"], rows) if rows else "None.\n"
    )


def page(models: dict[str, Model], results: Results, selection: list[str]) -> str:
    names = list(models)
    introduction = INTRODUCTION.format(
        oracle=results[names[0], next(iter(PEERS))].oracle,
        cases=DEFAULT_CASES,
        selection="".join(f" --model {name}" for name in selection),
        system=f"{platform.system()} {platform.machine()}, Python {platform.python_version()}",
    )
    rows = [[model, *(cell(results[model, peer]) for peer in PEERS)] for model in names]
    parts = [introduction, table(["Model", *PEERS], rows)]
    for peer in PEERS:
        label = results[names[0], peer].candidate.partition(" (")[0]
        parts += [f"## {label}\n", causes(peer, names, results)]
    return "\n".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=Path, help="the folder of the models that are not on the hub")
    parser.add_argument("--out", type=Path, default=Path("reports/peers.md"))
    parser.add_argument(
        "--details", type=Path, help="a folder for each cell's report; a rerun resumes from it"
    )
    parser.add_argument("--model", action="append", help="only this model of the suite; repeatable")
    arguments = parser.parse_args()
    suite = read_suite("real")
    chosen = [entry for entry in suite.models if not arguments.model or entry.name in arguments.model]
    resolved = {entry.name: resolve(entry, suite, arguments.models) for entry in chosen}
    models = {name: model for name, model in resolved.items() if model["format"] == "tokenizer.json"}
    results: Results = {}
    for name, model in models.items():
        for peer, candidate in PEERS.items():
            kept = arguments.details and arguments.details / name / f"{peer}.json"
            if kept and kept.exists():
                results[name, peer] = msgspec.convert(json.loads(kept.read_bytes()), Report, str_keys=True)
                continue
            start = time.monotonic()
            settings = Settings(name, ["lodestar", "diff", name, "--candidate", candidate])
            results[name, peer] = report = run_diff(
                Sides(SideName(oracle_for(model), model), SideName(candidate, model)), settings
            )
            print(f"{name}, {peer}: {cell(report)} in {time.monotonic() - start:.0f} s", flush=True)
            if kept:
                write_atomically(kept, as_json(report))
    write_atomically(arguments.out, page(models, results, arguments.model or []))


if __name__ == "__main__":
    main()
