"""One whole `audit`: find the files, choose the original, and hold each part to it."""

from pathlib import Path

from lodestar.tooling import format_of, locate
from lodestar_harness.adapters.environments import oracle_for
from lodestar_harness.audit.folder import Folder
from lodestar_harness.audit.options import CONFIGURATION, LOADER, Options
from lodestar_harness.audit.parts import Parts, skipped
from lodestar_harness.audit.sources import Source
from lodestar_harness.audit.waiving import Waivers
from lodestar_harness.diff.run import Settings
from lodestar_harness.errors import CannotRunError
from lodestar_harness.models.finding import find_complete_model
from lodestar_harness.models.formats import FORMATS
from lodestar_harness.models.reading import read_lexicon
from lodestar_harness.report import Report, Section
from lodestar_harness.report.wording import counted

# A fifth of what `diff` draws for one candidate. Files are compared stage by stage as well.
DEFAULT_CASES = 4_000


def run_audit(options: Options, settings: Settings) -> Report:
    """`settings` are for each comparison, which gives them its own name and command."""
    folder = Folder(options.folder)
    original = _original(folder, options)
    for other in options.others:
        locate(other).stat()  # Before the work, not after a minute of it.
    files = [name for name in folder.tokenizer_files if name != original.name]
    names = list(dict.fromkeys([CONFIGURATION, *files, *options.others, LOADER]))
    chosen = options.chosen(names)
    if settings.replay and len(chosen) != 1:
        raise CannotRunError("--replay compares one input in one part. Name that with --only.")
    waivers, parts = (
        Waivers(settings.waivers, read_lexicon(original.model)),
        Parts(folder, original, options, settings),
    )
    sections = []
    for name in names:
        if name not in chosen:
            sections += [skipped(name, "left out by --skip")] * (not options.only)
            continue
        work = {CONFIGURATION: parts.configuration, LOADER: parts.loader}.get(name)
        sections.append(work() if work else parts.file(name))
        waivers.apply(sections[-1])
    if chosen == names and (stale := waivers.stale()):
        sections.append(Section(name="waivers", checks=stale))
    waived = sum(check.status == "expected failure" for section in sections for check in section.checks)
    scopes = (
        f"only {', '.join(chosen)}" * bool(options.only),
        "ids and decoded text only" * options.ids_only,
        f"{counted(waived, 'contradiction')} waived" * bool(waived),
    )
    return Report(
        command="audit",
        candidate=options.folder,
        oracle=f"the original, {original.name}, in {oracle_for(original.model).replace('==', ' ')}",
        scope=", ".join(filter(None, scopes)),
        sections=sections,
    )


def _original(folder: Folder, options: Options) -> Source:
    if options.original is None:
        name = folder.main_file()
        if name is None:
            found = ", ".join(folder.tokenizer_files)
            raise CannotRunError(
                f"{folder.name} has no tokenizer file at its top that can stand for the model. "
                + (f"It has {found}: give --original, or a subfolder." if found else "Check the name.")
            )
    else:
        name = folder.find(options.original) or folder.name_of(Path(options.original))
    path = folder.path(name) if name else locate(options.original or "").absolute()
    pattern = options.pattern if FORMATS[format_of(path)].needs == "pattern" else None
    return Source(name or options.original or "", find_complete_model(str(path), options.lowercase, pattern))
