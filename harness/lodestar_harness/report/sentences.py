"""The sentences that all reports share, escaped for display."""

from collections import Counter
from collections.abc import Iterable, Mapping

from lodestar_harness.compare.training import TIED_ALPHABET
from lodestar_harness.protocol import Outcome, Request, without
from lodestar_harness.report.evidence import Row, code_point_ranges, command, describe, evidence
from lodestar_harness.report.model import Check, Finding, Report, Section
from lodestar_harness.report.summary import SummaryItem
from lodestar_harness.terminal import escape, quote

_MOST_SCRIPTS = 12


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def left_out(records: Iterable[Outcome]) -> list[str]:
    """The cases of a fixture that have no frozen output, counted for each reason."""
    reasons = Counter(
        f"whose result varies because of {TIED_ALPHABET}"
        if record["unasked"] == TIED_ALPHABET
        else "that the oracle cannot run"
        for record in records
        if "unasked" in record
    )
    return [f"{counted(number, 'case')} {reason}" for reason, number in reasons.items()]


def title(finding: Finding) -> str:
    named = ": ".join(filter(None, (finding.case, finding.cause))) or f"differs in {finding.field}"
    if finding.limit:
        named = f"limit: {named}"
    return escape(f"{named} ({finding.count:,} inputs)" if finding.count > 1 else named)


def particulars(finding: Finding) -> list[tuple[str, str]]:
    """What is known of a finding besides its input and its two outputs."""
    rows = {
        "harm": finding.harm or "",
        "natural text": _natural_text(finding),
        "scripts": _scripts(finding.scripts),
        "includes": escape(";  ".join(f"{cause} ({count:,})" for cause, count in finding.includes.items())),
        "stage": escape(finding.stage) if finding.repair else "",
        "evidence": escape(finding.repair),
        "likely stage": f"{escape(finding.stage)} (a guess)" if finding.stage and not finding.repair else "",
        "code points": code_point_ranges(finding.code_points),
        "also on": ";  ".join(_variant(request, finding.request) for request in finding.similar),
        "your text": f"{counted(finding.documents, 'document')} ({finding.share:.2%})"
        if finding.documents
        else "",
        "limit": escape(finding.limit),
        "remedy": escape(finding.remedy.advice) if finding.remedy else "",
        "waived": escape(finding.waived),
        "replay": command(finding.replay),
    }
    return [(label, value) for label, value in rows.items() if value]


def _natural_text(finding: Finding) -> str:
    if not finding.natural_share:
        return ""
    words = ", ".join(map(quote, finding.words))
    return f"{finding.natural_share:.0%} of the built-in texts" + f", as in {words}" * bool(words)


def _scripts(names: list[str]) -> str:
    more = len(names) - _MOST_SCRIPTS
    return escape(", ".join(names[:_MOST_SCRIPTS])) + f" and {more} more" * (more > 0)


def _variant(request: Request, main: Request) -> str:
    """`request`, without the switches that it shares with `main`."""
    shared = [key for key, value in request.items() if isinstance(value, bool) and main.get(key) == value]
    return describe(without(request, *shared))


def finding_lines(finding: Finding) -> list[str]:
    shown = evidence(finding)
    rows = [
        ("input", shown.input),
        ("field", shown.place),
        *map(_side_row, shown.sides),
        *particulars(finding),
    ]
    return [f"{label:<13}{value}" for label, value in rows]


def _side_row(side: Row) -> tuple[str, str]:
    cells = (f"{cell.value} {cell.piece}".strip() for cell in side.cells)
    marked = (f"»{text}«" if cell.differs else text for text, cell in zip(cells, side.cells, strict=True))
    return side.label, side.message or "  ".join(marked)


def check_summary(check: Check) -> str:
    parts = [
        f"{check.compared:,} compared" if check.compared else "",
        f"{check.differing:,} different" if check.differing else "",
        "" if check.accepted is None else f"accepted {counted(check.accepted, 'difference')}",
        *(f"{name} {value:.3g}" for name, value in check.figures.items()),
        check.failure,
        check.undecided,
        f"expected: {check.expected_failure}" if check.status == "expected failure" else "",
        check.skipped,
        check.note,
    ]
    return escape("; ".join(filter(None, parts)))


def section_summary(section: Section) -> str:
    statuses = Counter(check.status for check in section.checks)
    compared = sum(check.compared for check in section.checks)
    tally = ", ".join(f"{number:,} {status}" for status, number in sorted(statuses.items()))
    return f"{counted(len(section.checks), 'check')} ({tally or 'none'}); {compared:,} compared"


def not_compared(counts: Mapping[str, int]) -> str:
    return escape(", ".join(f"{name} ({number:,})" for name, number in sorted(counts.items())))


def summary_heading(items: list[SummaryItem]) -> str:
    """As in "1 fault, 2 limits"."""
    kinds = Counter(item.kind for item in items)
    parts = [counted(kinds["fault"], "fault") if kinds["fault"] else "no fault found"]
    if kinds["unchecked"]:
        parts.append(f"{counted(kinds['unchecked'], 'part')} that could not be checked")
    if kinds["limit"]:
        parts.append(f"{counted(kinds['limit'], 'limit')} that no change to the release removes")
    return ", ".join(parts)


def summary_rows(item: SummaryItem) -> list[tuple[str, str]]:
    """What stands under a problem."""
    rows = {"affects": item.affects, "remedy": item.remedy.advice if item.remedy else ""}
    return [(label, escape(value)) for label, value in rows.items() if value]


def verdict(report: Report) -> str:
    waived = sum(bool(finding.waived) for check in report.checks() for finding in check.findings)
    skipped = sum(check.status == "skipped" for check in report.checks())
    caveats = [report.scope] * bool(report.scope)
    if report.verdict == "equivalent" and any(check.proof for check in report.checks()):
        caveats.insert(0, "ids proved equal" if report.proved else "by search, not proved")
    caveats += [f"{counted(waived, 'finding')} waived"] * bool(waived)
    caveats += [f"{counted(skipped, 'check')} skipped"] * bool(skipped)
    sentence = f"{report.verdict.upper()}: {report.candidate} against {report.oracle}"
    return escape(f"{sentence} ({', '.join(caveats)})" if caveats else sentence)
