"""Runs `lodestar diff` for each peer on each tokenizer.json of the real-model suite, and writes the table.

npm install --prefix examples/node
python tools/compare_peers.py --models FOLDER
"""

import argparse
import hashlib
import json
import os
import platform
import re
import sys
from pathlib import Path

import msgspec

import lodestar_harness
from lodestar_harness.adapters.environments import oracle_for
from lodestar_harness.diff.plan import DEFAULT_CASES
from lodestar_harness.diff.run import Settings, run_diff
from lodestar_harness.diff.sides import SideName, Sides
from lodestar_harness.files import write_atomically
from lodestar_harness.fixtures.resolving import resolve
from lodestar_harness.fixtures.suites import read_suite
from lodestar_harness.processes import process_pool
from lodestar_harness.protocol import Model
from lodestar_harness.report import Finding, Report
from lodestar_harness.report.evidence import describe
from lodestar_harness.report.formats import as_json
from lodestar_harness.report.model import HARMS

PEERS = {
    "tokenizers 1.0": "tokenizers==1.0.0",
    **{name: name for name in ("gigatoken", "fastokens", "tokie", "kitoken", "transformers")},
    "tokenizers.js": "cmd:node examples/node/candidate.mjs",
}
INTRODUCTION = """\
# Peers against the reference

Each cell is one `lodestar diff MODEL --candidate PEER` against {oracle}, with seed 0 and the
default budget of {cases:,} random inputs. It counts the findings that change ids on natural text, plus all
others: ids elsewhere, decoded text and other fields. The count does not measure how often users meet a
finding; the share of the built-in natural texts, in the tables below, comes nearer. What a peer does not
offer is not compared. The "rebuilt" models are not their makers' published files.
`transformers` runs as `AutoTokenizer` on hub models, and as `PreTrainedTokenizerFast` on bare files.
Whether a slow input counts as a hang depends on the machine and its load.

Written by `python tools/compare_peers.py --models FOLDER{selection}` on {system}.
"""
MOST_FINDINGS = 8  # in a cell: more than that, and one defect is being shown as several

Results = dict[tuple[str, str], Report]


def findings(report: Report) -> list[Finding]:
    return [finding for check in report.checks() for finding in check.findings]


def cell(report: Report) -> str:
    found = findings(report)
    if any(finding.field == "load" for finding in found):
        return "refuses"
    if not found and report.verdict != "equivalent":
        return "no verdict"
    natural = sum(finding.harm == HARMS[0] for finding in found)
    return f"{natural} + {len(found) - natural}" if found else "**same**"


def code(text: str) -> str:
    """A code span that is safe inside a table."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}".replace("|", "\\|")


def table(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def _urgency(row: tuple[tuple[int, str], dict[str, Finding]]) -> tuple[int, float, str]:
    (harm, cause), found = row
    return harm, -max(finding.natural_share for finding in found.values()), cause


def causes(peer: str, models: list[str], results: Results) -> str:
    """The most harmful first."""
    by_cause: dict[tuple[int, str], dict[str, Finding]] = {}
    for model in models:
        for finding in findings(results[model, peer]):
            if finding.harm:
                by_cause.setdefault((HARMS.index(finding.harm), finding.cause), {}).setdefault(model, finding)
    rows = []
    for (harm, cause), found in sorted(by_cause.items(), key=_urgency):
        shown = {
            model: describe({key: value for key, value in each.request.items() if value is not False})
            for model, each in found.items()
        }
        first = min(shown, key=lambda model: (-found[model].natural_share, len(shown[model])))
        share = f" ({found[first].natural_share:.0%})" if found[first].natural_share else ""
        named = ", ".join([f"**{first}**", *(model for model in found if model != first)])
        rows.append([HARMS[harm] + share, cause.replace("|", "\\|"), code(shown[first]), named])
    header = [
        "Harm (share of natural text)",
        "Cause",
        "Minimal input",
        "Models (the figures are for the first)",
    ]
    return table(header, rows) if rows else "None.\n"


def page(names: list[str], peers: list[str], results: Results, selection: str) -> str:
    introduction = INTRODUCTION.format(
        oracle=results[names[0], peers[0]].oracle,
        cases=DEFAULT_CASES,
        selection=selection,
        system=f"{platform.system()} {platform.machine()}, Python {platform.python_version()}",
    )
    rows = [[model, *(cell(results[model, peer]) for peer in peers)] for model in names]
    parts = [introduction, table(["Model", *peers], rows)]
    for peer in peers:
        label = results[names[0], peer].candidate.partition(" (")[0]
        parts += [f"## {label}\n", causes(peer, names, results)]
    return "\n".join(parts)


def code_digest() -> str:
    """Of the harness, so that a table never mixes the cells of two versions."""
    sources = sorted(Path(lodestar_harness.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


def compare(name: str, model: Model, peer: str, details: Path | None) -> str:
    """One cell's report, as JSON."""
    kept = details and details / name / f"{peer}.json"
    if kept and kept.exists():
        return kept.read_text()
    before = sum(os.times()[:4])
    settings = Settings(name, ["lodestar", "diff", name, "--candidate", PEERS[peer]])
    report = run_diff(Sides(SideName(oracle_for(model), model), SideName(PEERS[peer], model)), settings)
    print(f"{name}, {peer}: {cell(report)} in {sum(os.times()[:4]) - before:.0f} s of CPU", flush=True)
    if kept:
        write_atomically(kept, as_json(report))
    return as_json(report)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=Path, help="the folder of the models that are not on the hub")
    parser.add_argument("--out", type=Path, default=Path("reports/peers.md"))
    parser.add_argument(
        "--details",
        type=Path,
        help="a folder for each cell's report; a rerun of the same code resumes from it",
    )
    parser.add_argument("--model", action="append", help="only this model of the suite; repeatable")
    parser.add_argument("--peer", action="append", choices=PEERS, help="only this peer; repeatable")
    parser.add_argument(
        "--jobs", type=int, default=1, help="cells at a time; a busy machine finds false hangs"
    )
    arguments = parser.parse_args()
    suite = read_suite("real")
    if unknown := set(arguments.model or ()) - {entry.name for entry in suite.models}:
        parser.error(f"the suite has no model {min(unknown)!r}")
    chosen = [entry for entry in suite.models if not arguments.model or entry.name in arguments.model]
    resolved = {entry.name: resolve(entry, suite, arguments.models) for entry in chosen}
    models = {name: model for name, model in resolved.items() if model["format"] == "tokenizer.json"}
    peers, details = arguments.peer or list(PEERS), arguments.details and arguments.details / code_digest()
    with process_pool(arguments.jobs) as pool:
        running = {
            (name, peer): pool.submit(compare, name, model, peer, details)
            for name, model in models.items()
            for peer in peers
        }
        results = {
            key: msgspec.convert(json.loads(each.result()), Report, str_keys=True)
            for key, each in running.items()
        }
    selection = "".join(f" --model {name}" for name in arguments.model or ())
    selection += "".join(f" --peer '{name}'" for name in arguments.peer or ())
    write_atomically(arguments.out, page(list(models), peers, results, selection))
    if crowded := [
        ", ".join(key) for key, report in results.items() if len(findings(report)) > MOST_FINDINGS
    ]:
        sys.exit(f"More than {MOST_FINDINGS} findings in: {'; '.join(crowded)}")


if __name__ == "__main__":
    main()
