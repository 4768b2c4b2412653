"""Test inputs from an automaton: few short texts that leave no part of it unused."""

from collections.abc import Mapping

from lodestar.regex.automaton import Automaton


def covering_texts(automaton: Automaton, examples: Mapping[int, str] | None = None) -> list[str]:
    """Texts that take every backward transition, and every forward one that any text takes.

    `examples` has the character that is to stand for each class.
    """
    machine, examples = automaton.machine, examples or automaton.alphabet.examples()
    suffixes, queue = {0: ""}, [0]
    later: dict[int, list[tuple[str, int]]] = {0: []}
    for state in queue:
        for number, earlier in enumerate(machine.backward[state]):
            if earlier not in suffixes:
                suffixes[earlier], later[earlier] = examples[number] + suffixes[state], []
                queue.append(earlier)
            later[earlier].append((examples[number], state))
    texts = {character + suffixes[state] for edges in later.values() for character, state in edges}
    # Where a character can leave the backward automaton as the end does, a forward transition needs one.
    suffixes[0] = next((character + suffixes[state] for character, state in later[0]), "")
    prefixes = {(0, state): "" for state in later}
    places = list(prefixes)
    for place in places:
        after = machine.forward[place[1]][place[0]][0]
        for character, state in later[place[1]]:
            if (after, state) not in prefixes:
                prefixes[after, state] = prefixes[place] + character
                places.append((after, state))
                texts.add(prefixes[after, state] + suffixes[state])
    return sorted(texts)
