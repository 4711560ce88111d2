"""Baskets in a notation of their own, such as `T1: tea, jam` or `2 = {tea, milk}`, made plain."""

import re
from collections.abc import Callable
from itertools import pairwise

from basketry.reading.options import ReadOptions, log

_SAMPLE_LINES = 100
# SPMF writes the items, their total utility and the utility of each as 3 5:20:12 8.
_UTILITIES = re.compile(rb"(?m)^(\d+(?: \d+)*+):-?[\d.]++:-?[\d.]++(?: -?[\d.]++)*+ ?$")
_WEIGHT = re.compile(rb"(?m)= *[\d.]+(?= *(,|$))")
_NO_WEIGHT = re.compile(rb"(?m)(^|,)[^,=\n]*= *0+(?:\.0*)?(?= *(?:,|$))")
_LINE = re.compile(
    r"^[ \t]*(?:(?P<stem>[^\W\d]*[ #]?)(?P<number>\d+) *(?P<mark>[:=](?![\d:])|[.)] |[\t,;]))?"
    r"[ \t]*+(?P<items>(?:.*[^, \t\n])?)[, \t]*$",
    re.MULTILINE,
)
_BRACKETS = ("[]", "{}", "()")


def rewrite_for(
    head: bytes, suffix: str, options: ReadOptions
) -> Callable[[bytes, bool], bytes] | None:
    """What makes a block of such text plain, given whether it is the first; or None if it is.

    Plain text has no label at the start of a basket, and brackets of one kind.
    """
    if options.need_columns or options.header is not None or options.layout == "onehot":
        return None
    if (
        b" " in head
        and _UTILITIES.match(head)
        and len(_UTILITIES.findall(head)) == head.strip().count(b"\n") + 1
    ):
        return lambda block, _: _UTILITIES.sub(rb"\1", block)
    if suffix == ".basket":
        return _without_weights
    first_lines = head.decode().split("\n")[:_SAMPLE_LINES]
    lines = [line for line in _LINE.finditer("\n".join(first_lines)) if line[0].strip()]
    has_heading = bool(lines) and not lines[0]["mark"] and not _is_bracketed(lines[0]["items"])
    body = lines[has_heading:]
    labelled = len(body) > 1 and _are_labelled(body, lines[0][0] if has_heading else None)
    bracketed = all(_is_bracketed(line["items"] if labelled else line[0]) for line in body)
    if not labelled and not (body and bracketed and not has_heading):
        return None
    if labelled:
        label = "".join(body[0].group("stem", "number"))
        heading = f" Skipped the heading {lines[0][0]!r}." if has_heading else ""
        log.info(f"Each line starts with a label such as {label}, which is no item.{heading}")

    def plain(line: re.Match[str]) -> str:
        items = line["items"] if labelled else line[0].strip(", \t")
        return f"[{items[1:-1]}]" if bracketed and _is_bracketed(items) else items

    def rewrite(block: bytes, is_first: bool) -> bytes:
        start = lines[0].end() if has_heading and is_first else 0
        return _LINE.sub(plain, block.decode()[start:]).encode()

    return rewrite


def _without_weights(block: bytes, _: bool) -> bytes:
    """Orange's .basket writes tea=2 for two of an item, and so tea=0 for none."""
    return _WEIGHT.sub(b"", _NO_WEIGHT.sub(rb"\1", block))


def _is_bracketed(text: str) -> bool:
    text = text.strip(", \t")
    return text[:1] + text[-1:] in _BRACKETS and text[0] not in text[1:]


def _are_labelled(lines: list[re.Match[str]], heading: str | None) -> bool:
    """Whether each line starts with its own number, set off in a way that no table explains."""
    forms = {line.group("stem", "mark") for line in lines}
    stem, mark = next(iter(forms))
    if len(forms) > 1 or not mark or len({line["number"] for line in lines}) < len(lines):
        return False
    rests = [line["items"] for line in lines]
    if all(map(_is_bracketed, rests)):
        return True
    if mark not in "\t,;":  # under a header of several columns, it is just how the first begins
        return not re.search("[\t,;]", heading or "")
    if heading is not None or len(lines) < 3:
        return False
    # Set off as the items are, a label must also count up, and be unlike them.
    steps = {int(after["number"]) - int(before["number"]) for before, after in pairwise(lines)}
    cells = [cell.strip(' "') for rest in rests for cell in re.split("[\t,;]", rest)]
    alike = any(re.fullmatch(rf"{re.escape(stem)}[\d.]+", cell) for cell in cells)
    ragged = len({len(re.split("[\t,;]", rest)) for rest in rests}) > 1
    unlike_a_table = ragged or (bool(stem) and not re.search(r"\d", "".join(cells)))
    return len(steps) == 1 and not alike and unlike_a_table
