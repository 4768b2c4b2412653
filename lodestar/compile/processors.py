"""Post-processors as kernel steps."""

from lodestar import spec
from lodestar.kernels.postprocess import processors as steps

Item = tuple[int | list[tuple[str, int]] | str, int]


def build_processor(processor: spec.PostProcessor) -> list[steps.Processor]:
    match processor:
        case spec.BertProcessing():
            return [steps.Wrap(processor.cls, processor.sep, roberta=False)]
        case spec.RobertaProcessing():
            return [*_trimming(processor), steps.Wrap(processor.cls, processor.sep, roberta=True)]
        case spec.ByteLevel():
            return [*_trimming(processor), steps.NumberSequences()]
        case spec.TemplateProcessing():
            single, pair = _items(processor, processor.single), _items(processor, processor.pair)
            return [steps.Template(single, pair, processor.place)]


def count_added(processor: spec.PostProcessor, is_pair: bool) -> int:
    match processor:
        case spec.BertProcessing():
            return 3 if is_pair else 2
        case spec.RobertaProcessing():
            return 4 if is_pair else 2
        case spec.ByteLevel():
            return 0
        case spec.TemplateProcessing(stale_count=int(count)) if not is_pair:
            return count
        case spec.TemplateProcessing():
            items = _items(processor, processor.pair if is_pair else processor.single)
            return sum(len(what) for what, _ in items if isinstance(what, list))


def _trimming(processor: spec.RobertaProcessing | spec.ByteLevel) -> list[steps.Processor]:
    return [steps.TrimOffsets(processor.add_prefix_space)] if processor.trim_offsets else []


def _items(processor: spec.TemplateProcessing, template: tuple[spec.TemplateItem, ...]) -> list[Item]:
    specials = {each.id: list(zip(each.tokens, each.ids, strict=True)) for each in processor.special_tokens}
    items: list[Item] = []
    for item in template:
        if item.kind == "Sequence":
            items.append(("AB".index(item.id), item.type_id))
        else:
            undefined = (
                f"{processor.place} names {item.id!r}, which is not in its special_tokens. Define it there."
            )
            items.append((specials.get(item.id, undefined), item.type_id))
    return items
