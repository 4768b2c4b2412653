"""Seeded patterns, chains and texts."""

from itertools import product

from lodestar.regex import NotCompiled, Split, automaton_of, scanner_tables

BEHAVIORS = ["Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
# Few letters, so that the parts of a pattern compete for them.
PLAIN = ["a", "a", "b", "b", "c", "[ab]", "[^a]", "[bc]", ".", r"\s", r"\S", r"\n"]
ESCAPES = r"""
    \d \D \w \W \p{L} \P{L} \p{Lu} \p{Han} \p{^N} \pL \p{Lowercase_Letter} \p{alnum} \P{Blank} \p{Word}
    \p{Punct} \x61 \xe9 \x{6f22} \u00e9 \- \. \' \` \< \é \e \v \r \h \b
"""
EXOTIC = [*"sStkfi' 1é漢-]}&~<#", *ESCAPES.split()]
RANGES = r"a-c A-Z +-a é-漢 \- \] \^ \& \w \W \s \S \d \p{L} \P{Ll} \P{alnum} \n && &&"
MEMBERS = [*"abs-^&~:]é. ", *RANGES.split()]
COUNTS = "{2} {1,2} {2,} {,2} {1,3}? {1,2}+ {2}? {2,2}? {1} {0,1}"
REPEATS = ["?", "*", "+", "+", "??", "*?", "+?", "?+", "*+", "++", *COUNTS.split()]
GROUPS = ["(?:", "(?:", "(", "(?>", "(?=", "(?!"]
ANCHORS = ["$", r"\z", r"\Z"]
CHARACTERS = "aaabbbcc  \n\rsSſßtkKﬁfi'1²é漢-]}&~<#^:._\t\u200d"


def brackets(random, depth=2):
    members = [
        brackets(random, depth - 1) if depth and random.random() < 0.2 else random.choice(MEMBERS)
        for _ in range(random.randint(1, 4))
    ]
    return f"[{random.choice(['', '^'])}{''.join(members)}]"


def pattern(random, depth=2, *, exotic=False, behind=False):
    def part():
        roll = random.random()
        if roll < 0.04:
            return random.choice(ANCHORS + ["^", r"\A"] * behind)
        if depth and roll < 0.3:
            opening = random.choice(GROUPS + ["(?i:", "(?i:", "(?-i:"] * exotic + ["(?<=", "(?<!"] * behind)
            atom = f"{opening}{pattern(random, depth - 1, exotic=exotic, behind=behind)})"
            if opening[-1] in "=!":
                return atom
        elif exotic and roll < 0.75:
            atom = brackets(random) if roll < 0.45 else random.choice(EXOTIC)
        else:
            atom = random.choice(PLAIN)
        return atom + (random.choice(REPEATS) if random.random() < 0.4 else "")

    branches = range(random.choice([1, 1, 2, 2, 3]))
    return "|".join("".join(part() for _ in range(random.choice([1, 1, 2, 2, 3]))) for _ in branches)


def rewritable(random, depth=2):
    """Shapes that engines optimise: shared openings, repeats of repeats, and twin repeats around a third."""

    def repeat(atom=None, signs=("?", "*", "+", "+", "", "{1}", "{2}", "{0,2}", "??", "+?")):
        nested = depth and random.random() < 0.25
        atom = atom or (f"(?:{rewritable(random, depth - 1)})" if nested else random.choice(PLAIN[:9]))
        return atom + random.choice(signs)

    twin, opening = random.choice(PLAIN[:9]), repeat() + random.choice(["", repeat()])
    return random.choice(
        [
            "|".join(opening + repeat() for _ in range(random.randint(2, 3))),
            f"{opening}{repeat()}|{opening}{repeat()}|{pattern(random, 1)}",
            repeat(twin, "*+") + repeat(signs=("?", "*", "??", "{0,2}")) + repeat(twin, "*+"),
            f"{repeat(twin, '*+')}(?:{repeat()}{repeat(twin, '*+')})?",
            repeat(f"(?:{repeat()})") + random.choice(["", repeat()]),
        ]
    )


def soup(random):
    """Signs in no order. The few of these that parse are the odd corners of a syntax."""
    signs = [*"aabs1-^&[[]]()|?+*{},.$:\\ #é", "[^", "&&", "(?:", "(?i:", "{1", "2}", r"\s", r"\W", r"\p{L}"]
    return "".join(random.choices(signs, k=random.randint(2, 9)))


def chains(random, count, *, syntax="oniguruma", lengths=(1, 1, 2, 3), draw=pattern, **options):
    """That many chains that compile, each with its automaton."""
    while count:
        chain = [
            Split(draw(random, **options), syntax, random.choice(BEHAVIORS), random.random() < 0.5)
            if syntax == "oniguruma"
            else Split(draw(random, **options), syntax, "Removed", True)
            for _ in range(random.choice(lengths))
        ]
        try:
            automaton = automaton_of(chain)
            scanner_tables(automaton)
        except NotCompiled:
            continue
        count -= 1
        yield chain, automaton


def random_texts(random, count, characters=CHARACTERS):
    """Each draws on a few characters, so that runs and repeats are common."""
    return [
        "".join(random.choices(random.sample(characters, 4), k=random.randint(1, 9))) for _ in range(count)
    ]


def all_texts(characters, longest):
    return ["".join(text) for size in range(longest + 1) for text in product(characters, repeat=size)]
