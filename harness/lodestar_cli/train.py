"""`lodestar train`: a new vocabulary for a model's pipeline, or more tokens for its own."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from lodestar import CannotRunError, Tokenizer, adaptation, spec
from lodestar.corpus import Reading, available_cores, find_all, size_of_all
from lodestar.files import guard_outputs, write_together
from lodestar.formats import ModelSource
from lodestar.trainers import WordCounts
from lodestar_cli.guarding import check_names, text_files
from lodestar_cli.options import (
    Documents,
    Lowercase,
    ModelName,
    Pattern,
    Revision,
    Subfolder,
    TextField,
    TextSources,
)
from lodestar_harness.models.lookup import hub_name
from lodestar_harness.terminal import escape, progress

SPELLINGS_SUFFIX = ".new-tokens.json"
# Files of a model's folder that hold something else.
_TAKEN_NAMES = ("vocab.json", "tekken.json", "config.json", "tokenizer_config.json")


def train(
    model: ModelName,
    text: TextSources = None,
    vocab_size: Annotated[
        int | None,
        Option(min=1, max=spec.MAX_ID, help="The size of the result, special and old tokens included."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="The tokenizer.json to write.")] = None,
    counts: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Saved word counts, to add to the text's. Repeatable.")
    ] = None,
    save_counts: Annotated[
        Path | None, Option(metavar="FILE", help="Save the sum of all the word counts, as JSON.")
    ] = None,
    extend: Annotated[
        bool, Option("--extend", help="Keep every id of a BPE model, and continue its merges.")
    ] = False,
    field: TextField = None,
    documents: Documents = None,
    threads: Annotated[int | None, Option(min=1, max=4096, help="By default, one for each core.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Count the words on this Dask cluster.")
    ] = None,
    revision: Revision = None,
    subfolder: Subfolder = None,
    lowercase: Lowercase = None,
    pattern: Pattern = None,
) -> None:
    """Train a tokenizer like MODEL on your own text.

    MODEL gives the pipeline, the kind of model and the special tokens. The result can encode any text if
    MODEL can. It is the same whatever the threads, the workers or the order of the files.

    With --extend, NAME.new-tokens.json is written beside NAME.json. It gives, for each new id, the old ids
    that spell its token, from which to start its embedding.

    Counts that --save-counts wrote stand for their text, at any size. Without --vocab-size and --out, it only
    counts.
    """
    _check_request(bool(text), bool(counts), vocab_size, out, extend, save_counts)
    reading = Reading(tuple(field or ()), documents)
    source = ModelSource.find(hub_name(model, revision, subfolder), lowercase, pattern)
    guard_outputs(
        [out, out.with_suffix(SPELLINGS_SUFFIX) if out and extend else None, save_counts],
        [*source.files(), *text_files(text or (), reading), *(counts or ())],
    )
    tokenizer = adaptation.trainable(source.read())
    if vocab_size:
        (adaptation.check_extensible if extend else adaptation.check_trainable)(tokenizer, vocab_size)

    words = adaptation.load_counts(tokenizer.spec, counts or ())
    if text:
        sources = find_all(text, reading)
        with progress("Counting words", size_of_all(sources), logged=True) as bar:
            counted = adaptation.count_corpus(
                tokenizer.spec,
                sources,
                reading,
                threads=threads or available_cores(),
                scheduler=scheduler,
                advance=bar,
            )
        if not counted:
            raise CannotRunError("The text has no words to train on. Check --text and --field.")
        words = words + counted if words else counted
    if not words:
        raise CannotRunError("The files of --counts hold no words. Count some text with --text.")
    if save_counts:
        # Before the training, so that a size that proves too small does not cost the counting again.
        words.save(save_counts)
        echo(escape(f"Wrote {save_counts}: the counts of {len(words):,} distinct words."))
    if out and vocab_size:
        _write_trained(tokenizer, words, vocab_size, out, extend)


def _check_request(
    has_text: bool,
    has_counts: bool,
    size: int | None,
    out: Path | None,
    extend: bool,
    save_counts: Path | None,
) -> None:
    if not has_text and not has_counts:
        raise CannotRunError("There is nothing to train on. Give --text, --counts or both.")
    only_counts = save_counts and not (size or out or extend)
    if not (size and out) and not only_counts:
        raise CannotRunError("Give --vocab-size and --out to train, or --save-counts alone to only count.")
    if out and (out.suffix.lower() != ".json" or out.name.lower() in _TAKEN_NAMES):
        raise CannotRunError(
            f"The result is a tokenizer.json, which the name {out} does not promise. Name it so, and use "
            "`lodestar convert` for another format."
        )
    check_names(save_counts)
    if save_counts and save_counts.name.lower() in (*_TAKEN_NAMES, "tokenizer.json"):
        raise CannotRunError(
            f"{save_counts} would pass for a model's file. Name it otherwise, as counts.json."
        )


def _write_trained(tokenizer: Tokenizer, words: WordCounts, size: int, out: Path, extend: bool) -> None:
    spellings = out.with_suffix(SPELLINGS_SUFFIX)
    if extend:
        trained, old_ids = adaptation.extend(tokenizer, words, size)
        beside = {spellings: json.dumps(old_ids) + "\n"}
    else:
        trained, beside = adaptation.retrain(tokenizer, words, size), {}
    write_together({out: trained.to_str(pretty=True), **beside})

    echo(escape(f"Wrote {out}: {trained.get_vocab_size():,} tokens, from {len(words):,} distinct words."))
    if extend:
        echo(escape(f"Wrote {spellings}: the old ids that spell each of the {len(old_ids):,} new tokens."))
    if trained.get_vocab_size() < size:
        echo(f"The text is too short for {size:,} tokens.")
