"""What llama.cpp takes from the name in `tokenizer.ggml.pre`, since a GGUF file does not hold it.

The patterns say what llama.cpp does, which is not always what the model's tokenizer.json says.
"""

from typing import NamedTuple

from lodestar import unicode


class Family(NamedTuple):
    """Each pattern splits what the one before left. `cleanup` removes some spaces from decoded text."""

    patterns: tuple[str, ...]
    cleanup: bool = False
    ignore_merges: bool = False
    adds_bos: bool = False


# llama.cpp's tables are those of Unicode 15.1, so its classes lack the characters that came later.
_LATER = "".join(f"{chr(first)}-{chr(last)}" for first, last in unicode.ranges("llama_cpp_unassigned"))


def _known(classes: str, without: str = "") -> str:
    members = "".join(rf"\p{{{name}}}" for name in classes)
    return f"[{members}&&[^{without}{_LATER}]]"


_L, _N, _LM, _LN = map(_known, ("L", "N", "LM", "LN"))
_ENDINGS = "'[sS]|'[tT]|'[rR][eE]|'[vV][eE]|'[mM]|'[lL][lL]|'[dD]"
_SPACES = r"\s+(?!\S)|\s+"
_LINES = rf"\s*[\r\n]+|{_SPACES}"
_LEAD = rf"[^\r\n{_LN}]?"

_GPT2 = rf"'s|'t|'re|'ve|'m|'ll|'d| ?{_L}+| ?{_N}+| ?[^\s{_LN}]+|{_SPACES}"
_LLAMA3 = rf"{_ENDINGS}|{_LEAD}{_L}+|{_N}{{1,3}}| ?[^\s{_LN}]+[\r\n]*|{_LINES}"
_QWEN2 = _LLAMA3.replace("{1,3}", "")
_QWEN35 = rf"{_ENDINGS}|{_LEAD}{_LM}+|{_N}| ?[^\s{_known('LMN')}]+[\r\n]*|{_LINES}"


def _by_case(ending: str, digits: str) -> str:
    """Only ASCII letters have a case here, and a mark is no part of a word."""
    upper, lower = _known("L", "a-z"), _known("L", "A-Z")
    words = f"{_LEAD}{upper}*{lower}+{ending}|{_LEAD}{upper}+{lower}*{ending}"
    return rf"{words}|{_N}{digits}| ?[^\s{_LN}]+[\r\n/]*|{_LINES}"


# To llama.cpp, the tilde is no symbol.
_DEEPSEEK3 = (
    f"{_N}{{1,3}}",
    "[\u4e00-\u9fa5\u3040-\u30ff]+",
    rf"[!-/:-@\[-`{{-~][A-Za-z]+|[^\r\n{_known('LPS', '~')}]?{_LM}+| ?{_known('PS', '~')}+[\r\n]*|{_LINES}",
)
# White space is in no range of llama.cpp's, since it is replaced before the search.
_DEEPSEEK_SCRIPTS = "[\u0800-\u9fa5\uac00-\ud7ff&&[^\\s]]+"
_DEEPSEEK_CASED = (
    "A-Za-z\u00b5\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u01ba\u01bc-\u01bf\u01c4-\u0293\u0295-\u02af\u0370-\u0373"
    "\u0376\u0377\u037b-\u037d\u037f\u0386\u0388-\u038a\u038c\u038e-\u03a1\u03a3-\u03f5\u03f7-\u0481"
    "\u048a-\u052f\u0531-\u0556\u10a0-\u10c5\u13a0-\u13f5\u13f8-\u13fd\u1c90-\u1cba\u1cbd-\u1cbf"
    "\u1d00-\u1d2b\u1d6b-\u1d77\u1d79-\u1d9a\u1e00-\u1f15\u1f18-\u1f1d\u1f20-\u1f45\u1f48-\u1f4d"
    "\u1f50-\u1f57\u1f59\u1f5b\u1f5d\u1f5f-\u1f7d\u1f80-\u1fb4\u1fb6-\u1fbc\u1fbe\u1fc2-\u1fc4\u1fc6-\u1fcc"
    "\u1fd0-\u1fd3\u1fd6-\u1fdb\u1fe0-\u1fec\u1ff2-\u1ff4\u1ff6-\u1ffc\u2102\u2107\u210a-\u2113\u2115"
    "\u2119-\u211d\u2124\u2126\u2128\u212a-\u212d\u212f-\u2134\u2139\u213c-\u213f\u2145-\u2149\u214e\u2183"
    "\u2184\u2c00-\u2c7b\u2c7e-\u2ce4\u2ceb-\u2cee\u2cf2\u2cf3\ua640-\ua66d\ua680-\ua69b\ua722-\ua76f"
    "\ua771-\ua787\ua78b-\ua78e\uab70-\uabbf\ufb00-\ufb06\ufb13-\ufb17\uff21-\uff3a\uff41-\uff5a"
    "\U00010400-\U0001044f\U000104b0-\U000104d3\U000104d8-\U000104fb\U00010c80-\U00010cb2"
    "\U00010cc0-\U00010cf2\U000118a0-\U000118df\U0001e900-\U0001e943"
)
_DEEPSEEK_LLM = (
    r"[\r\n]",
    rf"\s?[{_DEEPSEEK_CASED}]+",
    "\\s?[!-/:-~\uff01-\uff0f\uff1a-\uff5e\u2018-\u201f\u3001\u3002]+",
    r"\s+\z",
    _DEEPSEEK_SCRIPTS,
    f"{_N}+",
)
_DEEPSEEK_CODER = (r"[\r\n]", rf"\s?{_L}+", rf"\s?{_known('P')}+", _DEEPSEEK_SCRIPTS, _N)
_THREE_DIGITS = "[0-9]{3}"

_BY_NAMES = {
    "default": Family((f"[{_known('P')}$+<=>^~|]+", _GPT2, f"{_N}+", _THREE_DIGITS), cleanup=True),
    "falcon": Family((f"[{_known('P')}$+<=>^~|`]+", _GPT2, _THREE_DIGITS), cleanup=True),
    "gpt-2 phi-2 mpt olmo jais gigachat a.x-4.0 mellum exaone4 modern-bert roberta-bpe": Family(
        (_GPT2,), cleanup=True
    ),
    "trillion granite-docling": Family((_GPT2,)),
    "starcoder refact codeshell exaone minerva-7b": Family((_N, _GPT2), cleanup=True),
    "smollm command-r": Family((_N, _GPT2)),
    "llama3 llama-v3 llama-bpe falcon3 falcon-h1 pixtral midm-2.0 lfm2": Family(
        (_LLAMA3,), cleanup=True, ignore_merges=True, adds_bos=True
    ),
    "dbrx smaug-bpe": Family((_LLAMA3,), cleanup=True),
    "qwen2 deepseek-r1-qwen kormo hunyuan solar-open": Family((_QWEN2,)),
    "stablelm2 megrez": Family((_QWEN2,), cleanup=True),
    "qwen35": Family((_QWEN35,)),
    "deepseek-llm": Family(_DEEPSEEK_LLM),
    "deepseek-coder": Family(_DEEPSEEK_CODER),
    "deepseek-v3 hunyuan-dense joyai-llm": Family(_DEEPSEEK3),
    "tekken": Family((_by_case("", ""),), ignore_merges=True, adds_bos=True),
    "gpt-4o llama4 kanana2 minimax-m2": Family((_by_case(f"(?:{_ENDINGS})?", "{1,3}"),)),
}
FAMILIES = {name: family for names, family in _BY_NAMES.items() for name in names.split()}
