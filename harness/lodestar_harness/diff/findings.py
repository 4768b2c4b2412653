"""From a tally's causes to the findings that a person reads."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from lodestar_harness.diff.causes import Cause
from lodestar_harness.diff.characters import UNICODE_KINDS, Kind
from lodestar_harness.diff.repair.evidence import Repair
from lodestar_harness.diff.replaying import replay_argument
from lodestar_harness.diff.subject import Subject
from lodestar_harness.diff.tally import Tally
from lodestar_harness.diff.waivers import Waiver, reason_for
from lodestar_harness.report import Finding


def findings_in(
    tally: Tally, subject: Subject, waivers: list[Waiver], command: Sequence[str]
) -> list[Finding]:
    """The most frequent first.

    One table from another version of Unicode touches several kinds of character, so kinds with the same
    effect in the same stage are shown together. Each is still waived apart.
    """
    alike: dict[tuple[str, Cause | Repair], list[Cause]] = defaultdict(list)
    for cause in sorted(
        tally.groups, key=lambda each: (-tally.groups[each].count, each.sentence, each.stage)
    ):
        reason = reason_for(cause, tally.groups[cause].code_points, waivers)
        looks = replace(cause, topic=Kind.UNASSIGNED) if cause.topic in UNICODE_KINDS else cause
        alike[reason, tally.groups[cause].repair or looks].append(cause)
    findings = [_finding(causes, reason, tally, subject, command) for (reason, _), causes in alike.items()]
    return sorted(findings, key=lambda finding: (-finding.documents, -finding.count, finding.cause))


def _finding(
    causes: list[Cause], reason: str, tally: Tally, subject: Subject, command: Sequence[str]
) -> Finding:
    groups = [tally.groups[cause] for cause in causes]
    example, *others = [group.examples[0] for group in groups] + groups[0].examples[1:]
    ids = [n for side in (example.request, example.expected, example.actual) for n in side.get("ids", ())]
    documents = sum(group.documents for group in groups)
    repair = groups[0].repair
    return Finding(
        field=example.field or "",
        request=example.request,
        expected=example.expected,
        actual=example.actual,
        replay=[*command, "--replay", replay_argument(example.request)],
        cause=repair.claim if repair else _joint_sentence(causes),
        stage=repair.stage if repair else causes[0].stage,
        repair=repair.evidence if repair else "",
        code_points=sorted(set().union(*(group.code_points for group in groups))),
        count=sum(group.count for group in groups),
        documents=documents,
        share=documents / (tally.documents or 1),
        similar=[other.request for other in others],
        pieces={number: subject.tokens[number] for number in ids if number in subject.tokens},
        waived=reason,
    )


def _joint_sentence(causes: list[Cause]) -> str:
    if len(causes) == 1:
        return causes[0].sentence
    kinds = [cause.topic.value.removeprefix("non-ASCII ") for cause in causes]
    listed = ", ".join(sorted(kinds)) if len(kinds) <= 3 else "characters of many kinds"
    return causes[0].sentence_about(f"Unicode {listed}")
