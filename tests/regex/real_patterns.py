"""The splits of real models, as chains."""

from lodestar.regex import Split

CONTRACTIONS = "'s|'t|'re|'ve|'m|'ll|'d"
WHITE = r"\s*[\r\n]+|\s+(?!\S)|\s+"
PREFIX = r"[^\r\n\p{L}\p{N}]?"
UPPER, LOWER = r"\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}", r"\p{Ll}\p{Lm}\p{Lo}\p{M}"


def cased(but="", ending=f"(?i:{CONTRACTIONS})?"):
    upper, lower = f"[{UPPER}{but}]", f"[{LOWER}{but}]"
    return f"{PREFIX}{upper}*{lower}+{ending}|{PREFIX}{upper}+{lower}*{ending}"


GPT2 = CONTRACTIONS + r"| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
LLAMA3 = rf"(?i:{CONTRACTIONS})|{PREFIX}\p{{L}}+|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{WHITE}"
QWEN2 = LLAMA3.replace("{1,3}", "")
QWEN35 = QWEN2.replace(r"\p{L}+", r"[\p{L}\p{M}]+").replace(r"\s\p{L}", r"\s\p{L}\p{M}")
O200K = cased() + r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|" + WHITE
TEKKEN = cased(ending="") + r"|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|" + WHITE
KIMI = r"[\p{Han}]+|" + cased(r"&&[^\p{Han}]") + r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|" + WHITE
CLIP = r"<\|startoftext\|>|<\|endoftext\|>|" + CONTRACTIONS + r"|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+"
R50K = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s"
CL100K = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)
DEEPSEEK = (
    r"\p{N}{1,3}",
    "[一-龥\u3040-ゟ゠-ヿ]+",
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|"""
    "[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|\\s+(?!\\S)|\\s+",
)


def isolated(*patterns):
    return [Split(pattern, "oniguruma", "Isolated", False) for pattern in patterns]


def matches(pattern, syntax="tiktoken"):
    return [Split(pattern, syntax, "Removed", True)]


CHAINS = {
    "gpt2": isolated(GPT2),
    "llama-3": isolated(LLAMA3),
    "qwen2": isolated(QWEN2),
    "qwen3.5": matches(QWEN35),
    "gpt-oss": isolated(O200K),
    "nemo": isolated(TEKKEN),
    "deepseek": isolated(*DEEPSEEK),
    "kimi": matches(KIMI),
    "r50k": matches(R50K),
    "cl100k": matches(CL100K),
    "o200k": matches(O200K),
    "tekken": matches(TEKKEN),
    "clip": matches(CLIP, "oniguruma"),
    "clip-then-bytes": matches(CLIP, "oniguruma") + isolated(GPT2),
    "bloom": isolated(r" ?[^(\s|[.,!?…。，、।۔،])]+"),
    "starcoder": [Split(r"\p{numeric}", "pinned", "Isolated", False), *isolated(GPT2)],
    "falcon": [
        Split(r"\p{punctuation}", "pinned", "Contiguous", False),
        *isolated(GPT2),
        Split(r"\p{numeric}", "pinned", "Contiguous", False),
        *isolated("[0-9][0-9][0-9]"),
    ],
}
