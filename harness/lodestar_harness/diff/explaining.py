"""Puts each differing input down to a cause, shrinking as few of them as it can."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from lodestar_harness.compare.comparison import Comparison
from lodestar_harness.compare.loop import Trial
from lodestar_harness.diff.causes import NOT_SHRUNK, UNSTABLE, Cause
from lodestar_harness.diff.diagnosis import cause_of, setting_of
from lodestar_harness.diff.shrinking import Shrinker
from lodestar_harness.diff.subject import Subject
from lodestar_harness.diff.tally import Tally
from lodestar_harness.protocol import Request, text_of, without

_EXAMPLES_PER_SETTING = 6
_MOST_SUSPECTS = 4
_MOST_CONTEXTS = 8


class Explainer:
    def __init__(self, comparison: Comparison, subject: Subject, tally: Tally, shrinks: int) -> None:
        self._comparison, self._subject, self._tally, self._shrinks = comparison, subject, tally, shrinks
        self._shrinker = Shrinker(comparison, self._is_known)
        self._minimal: dict[str, Cause] = {}
        self._swept: dict[str, Cause] = {}
        self._ids: dict[str, dict[int, Cause]] = defaultdict(dict)
        self._shrunk: Counter[Cause] = Counter()
        self._contexts: list[tuple[Request, str]] = []
        self._everything: Cause | None = None
        self.fatal_texts: dict[str, Cause] = {}

    def explain(self, trial: Trial) -> Cause:
        """Counts one differing input."""
        cause, _ = self._explain(trial)
        self._tally.count(cause, trial)
        return cause

    def explain_sweep(self, trials: dict[str, Trial]) -> None:
        """Counts inputs that are alike but for one character, which is their key.

        One is shrunk, and the others are tried in its place: thousands of characters cost a few shrinks.
        """
        for context in reversed(self._contexts):
            self._explain_by_context(trials, *context)
        while trials:
            character = next(iter(trials))
            cause, minimal = self._explain(trials[character])
            self._tally.count(cause, trials.pop(character))
            if (
                minimal
                and character in minimal.request["text"]
                and not (character.isascii() or minimal.fatal)
            ):
                self._swept[character] = cause
                self._contexts = [*self._contexts, (minimal.request, character)][-_MOST_CONTEXTS:]
                self._explain_by_context(trials, minimal.request, character)

    def _explain_by_context(self, trials: dict[str, Trial], request: Request, hole: str) -> None:
        characters = [character for character in trials if not character.isascii()]
        filled: list[Request] = [
            {**request, "text": text_of(request).replace(hole, character)} for character in characters
        ]
        for character, trial in zip(characters, self._comparison.run(filled), strict=True):
            if trial.symptom == trials[character].symptom:
                self._swept[character] = cause = self._record(trial)
                self._tally.count(cause, trials.pop(character))

    def _explain(self, trial: Trial) -> tuple[Cause, Trial | None]:
        if not trial.fatal:
            trial = self._shrinker.without_settings(trial)
            if setting_of(trial.request):
                cause, _ = cause_of(trial, self._subject)
                if self._shrunk[cause] >= _EXAMPLES_PER_SETTING:
                    return cause, None
            else:
                known = self._known_in_ids(trial) if "ids" in trial.request else self._known_in_text(trial)
                if isinstance(known, Cause):
                    return known, None
                trial = known
        if self._shrinks <= 0:
            return self._record(trial, NOT_SHRUNK), None
        self._shrinks -= 1
        minimal = self._shrinker.shrink(trial)
        if not minimal.fatal and not self._comparison.run_one(minimal.request).field:
            return self._record(minimal, UNSTABLE), None
        plain = minimal.request["op"] == "encode" and not setting_of(minimal.request)
        if plain and not minimal.fatal and self._all_texts_differ(minimal):
            self._everything = replace(cause_of(minimal, self._subject)[0], everywhere=True)
            return self._record(minimal, self._everything), None
        cause = self._record(minimal)
        self._shrunk[cause] += 1
        self._ids[minimal.request["op"]].update(dict.fromkeys(minimal.request.get("ids", ()), cause))
        if plain:
            self._minimal[text_of(minimal.request)] = cause
            if minimal.fatal:
                self.fatal_texts[text_of(minimal.request)] = cause
        return cause, minimal

    def _all_texts_differ(self, minimal: Trial) -> bool:
        others: list[Request] = [{**minimal.request, "text": text} for text in ("a", "1 2")]
        return not minimal.request["text"] and all(trial.field for trial in self._comparison.run(others))

    def _known_in_text(self, trial: Trial) -> Cause | Trial:
        """The known cause without which the input no longer differs. Otherwise, what is left to shrink.

        Holding a known input is not enough: a new difference must not hide behind an old or a waived one.
        """
        request = trial.request
        if request["op"] != "encode":
            return trial
        if self._everything:
            return self._everything
        suspects = list(self._suspects(text_of(request)))
        if not suspects:
            return trial
        cleaned = text_of(request)
        while part := next((part for part, _ in self._suspects(cleaned)), None):
            cleaned = cleaned.replace(part, "")
        # Without each suspect alone, then without them all.
        blamed = {text_of(request).replace(part, ""): cause for part, cause in suspects[:_MOST_SUSPECTS]}
        blamed[cleaned] = blamed.pop(cleaned, suspects[0][1])
        results = self._comparison.run([{**request, "text": text} for text in blamed])
        for cause, result in zip(blamed.values(), results, strict=True):
            if not (result.field or result.untried):
                return cause
        return trial if results[-1].untried else results[-1]

    def _known_in_ids(self, trial: Trial) -> Cause | Trial:
        """The same for decoding and scores, where a suspect is an id of an earlier minimal input."""
        request = trial.request
        suspects = self._ids[request["op"]]
        cause = next((suspects[number] for number in request["ids"] if number in suspects), None)
        if cause is None:
            return trial
        rest = self._comparison.run_one({**request, "ids": [n for n in request["ids"] if n not in suspects]})
        return rest if rest.field else cause

    def _is_known(self, request: Request) -> bool:
        if request["op"] != "encode" or setting_of(request):
            return False
        return request["text"] in self._minimal or any(self._suspects(text_of(request)))

    def _suspects(self, text: str) -> Iterator[tuple[str, Cause]]:
        yield from ((part, cause) for part, cause in self._minimal.items() if part and part in text)
        yield from ((part, self._swept[part]) for part in dict.fromkeys(text) if part in self._swept)

    def _record(self, trial: Trial, cause: Cause | None = None) -> Cause:
        cause, code_points = (cause, set()) if cause else cause_of(trial, self._subject)
        group = self._tally.group(cause)
        group.code_points |= code_points
        group.add_example(trial._replace(request=without(trial.request, "fields")))
        return cause
