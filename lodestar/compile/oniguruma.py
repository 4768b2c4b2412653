"""The one module that touches Oniguruma, the regular-expression engine that tokenizers uses."""

from lodestar.errors import InvalidTokenizerError, LodestarError, MissingDependencyError
from lodestar.kernels.core.forks import no_fork

VERSION = "6.9.10"

# Without braces, \pL is plain letters to the Oniguruma in tokenizers, but a class to this one.
_ESCAPE = r"(?s)\\(?:([pP])(?!\{)|.)"


class Expression:
    """A compiled pattern, for the kernels to search with. The library's own search is quadratic."""

    def __init__(self, pattern: str, place: str) -> None:
        # A pattern that a reader made, as for GGUF, has no place in the file.
        place = place or "The model's pipeline"
        try:
            with no_fork:
                import re

                import onigurumacffi
        except ImportError:
            raise MissingDependencyError(
                f"{place}: the pattern {pattern!r} has no dedicated scanner, so it needs Oniguruma. "
                "Install Lodestar's `regex` extra: pip install onigurumacffi==1.5.0"
            ) from None
        if onigurumacffi.__onig_version__ != VERSION:
            raise MissingDependencyError(
                f"{place}: this pattern needs Oniguruma {VERSION}, "
                "whose Unicode tables match the reference's, but "
                f"onigurumacffi was built with {onigurumacffi.__onig_version__}. Install its wheel, "
                "or rebuild it."
            )
        try:
            self._compiled = onigurumacffi.compile(
                re.sub(_ESCAPE, lambda escape: escape[1] or escape[0], pattern)
            )
            # On `(?<=a?b?)` Oniguruma fails with a positive code, which the binding takes for success.
            if not self._compiled._regex_t:
                raise onigurumacffi.OnigError("undefined error code")
        except onigurumacffi.OnigError as error:
            raise InvalidTokenizerError(
                f"{place}: the pattern {pattern!r} does not compile: {error}. "
                "Correct it in Oniguruma's syntax."
            ) from None
        self._place, self._describe = place, onigurumacffi._err
        ffi, library = onigurumacffi._ffi, onigurumacffi._lib
        functions = ("onigcffi_search", "onig_region_new", "onigcffi_region_free")
        pointers = [self._compiled._regex_t, *(ffi.addressof(library, name) for name in functions)]
        self.addresses = tuple(int(ffi.cast("uintptr_t", pointer)) for pointer in pointers)

    def error(self, code: int | None) -> LodestarError:
        if code is None:
            return LodestarError(
                f"{self._place}: on this text, a match of the pattern overlaps the one before, runs "
                r"backwards or holds part of a character. Write it without \K and without escapes for bytes."
            )
        return LodestarError(
            f"{self._place}: the pattern gave up on this text ({self._describe(code)}), as it does in "
            "tokenizers. Encode the text in shorter parts, or simplify the pattern."
        )
