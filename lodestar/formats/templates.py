"""The template of a format that only says which tokens start and end a text."""

from lodestar import spec

Token = tuple[str, int]


def around(start: Token | None, end: Token | None) -> tuple[spec.TemplateProcessing] | None:
    """The post-processors that put these around each text, or None if there are neither."""
    if not start and not end:
        return None

    def items(sequence: str, type_id: int) -> tuple[spec.TemplateItem, ...]:
        before, after = (
            [spec.TemplateItem("SpecialToken", token[0], type_id)] if token else [] for token in (start, end)
        )
        return (*before, spec.TemplateItem("Sequence", sequence, type_id), *after)

    ids = dict(filter(None, (start, end)))
    tokens = tuple(spec.SpecialToken(text, (id,), (text,)) for text, id in ids.items())
    return (spec.TemplateProcessing(items("A", 0), items("A", 0) + items("B", 1), tokens),)
