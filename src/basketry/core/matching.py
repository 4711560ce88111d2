"""Match items across data sets, results, models and users' tables: by id, and then by name."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from basketry.core.recoding import Recoding, clean_label
from basketry.core.vocabulary import LabelIndex, Vocabulary, spelling
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Int32s
from basketry.output.display import counted, join_items

_log = logging.getLogger("basketry")


def match_items(source: Vocabulary, target: Vocabulary, may_be_new: int = 0) -> Recoding:
    """Each item of `source` in the codes of `target`.

    To have no item in common is an error, unless `source` has so few that they all `may_be_new`.
    """
    codes = matching_codes(source, target)
    if len(source) > may_be_new and len(target) and codes.max() < 0:
        ours, theirs = (join_items(each.texts[:3]) for each in (source, target))
        raise BasketryError(
            f"No item is the same on both sides: one has such as {ours}, and the other {theirs}. "
            "Read both with the same `item=`, `labels=` and `group_items=`."
        )
    return Recoding(target, codes)


def joint_items(first: Vocabulary, second: Vocabulary) -> tuple[Recoding, Recoding]:
    """Both vocabularies in the codes of one that has the items of either."""
    if first.ids is None and second.ids is not None:  # an item reads better by its name
        return joint_items(second, first)[::-1]
    codes = match_items(second, first).codes
    added = np.flatnonzero(codes < 0)
    codes[added] = len(first) + np.arange(len(added))
    labels = [*first.labels, *(second.labels[code] for code in added)]
    ids = [*first.by_id.values, *(second.by_id.values[code] for code in added)]
    joint = (
        Recoding.of(labels)
        if first.ids is None
        else Recoding.named(labels, pl.Series([*map(spelling, ids)]))
    )
    return joint._replace(codes=joint.codes[: len(first)]), joint._replace(codes=joint.codes[codes])


def look_up(
    vocabulary: Vocabulary, mapping: Mapping[Any, Any], option: str, noun: str
) -> tuple[list[Any], Int32s]:
    """The `noun` that a user's `mapping` gives each item, or None; and its entry there, or -1."""
    values = [*map(clean_label, mapping.values()), None]
    entries = entries_for(vocabulary, list(mapping))
    found = [values[entry] for entry in entries.tolist()]
    if missing := [code for code, value in enumerate(found) if value is None]:
        examples = join_items(vocabulary.texts[code] for code in missing[:3])
        if len(missing) == len(found):
            raise BasketryError(f"`{option}=` names no item. The items are such as {examples}.")
        _log.warning(
            f"`{option}=` has no {noun} for {counted(len(missing), 'item')}, such as {examples}. "
            "Each stands for itself."
        )
    return found, entries


def entries_for(vocabulary: Vocabulary, keys: list[Any]) -> Int32s:
    """For each item, its place among a user's `keys`, or -1."""
    theirs, codes = Recoding.of(keys)
    entry_of = np.full(len(theirs) + 1, -1, np.int32)
    entry_of[codes] = np.arange(len(keys))
    entry_of[-1] = -1
    return entry_of[matching_codes(vocabulary, theirs)]


def matching_codes(source: Vocabulary, target: Vocabulary) -> Int32s:
    """For each item of `source`, its code in `target`, or -1."""
    if source is target:
        return np.arange(len(source), dtype=np.int32)
    by_name = _codes(source.by_label, target.by_label)
    if source.ids is None and target.ids is None:
        return by_name
    by_id = _codes(source.by_id, target.by_id)
    if source.ids is not None and target.ids is not None:
        _warn_of_other_ids(source, by_id, by_name)
        shared = source.names.is_in([*source.shared_names, *target.shared_names]).to_numpy()
        by_name[shared | np.isin(by_name, by_id)] = -1
        return np.where(by_id >= 0, by_id, by_name)
    # One side has only labels, which may be the other's ids or its names. A number could be either,
    # as the film 300 shows, so it is read as most labels are, unless they are of mixed types.
    unnamed = source if source.ids is None else target
    readings = [(by_id, source.by_id), (by_name, source.by_label)]
    if unnamed.names.dtype == pl.String:  # in a tie, text is a name, as it is for a single item
        readings.reverse()
    (usual, _), (other, index) = sorted(readings, key=lambda each: (each[0] < 0).sum())
    if unnamed.objects is None:
        doubtful = np.flatnonzero((usual < 0) & (other >= 0))
        other[[code for code in doubtful if spelling(index.values[code]).isdigit()]] = -1
    if source.ids is not None:  # two named items never become one
        other[np.isin(other, usual)] = -1
    return np.where(usual >= 0, usual, other)


def _codes(source: LabelIndex, target: LabelIndex) -> Int32s:
    codes = np.fromiter(map(target.find, source.values), np.int32, len(source.values))
    for code, text in enumerate(source.texts):  # a file holds a label of mixed types as "7 [int]"
        if codes[code] < 0 or (" [" in text and text in target.equal):
            codes[code] = target.find(text)
    return codes


def _warn_of_other_ids(source: Vocabulary, by_id: Int32s, by_name: Int32s) -> None:
    differs = (by_id >= 0) & (by_id != by_name)
    # Some products are renamed, but seldom most of them, and seldom to another one's name.
    matched = (by_id >= 0).sum()
    if 20 * (differs & (by_name >= 0)).sum() > matched or 2 * differs.sum() > max(matched, 2):
        _log.warning(
            f"The two sides give different names to {counted(int(differs.sum()), 'id')}, such as "
            f"that of {source.texts[differs.argmax()]}. Items were matched by id. If the sides "
            "number their items differently, read the names with `item=`, and leave out `labels=`."
        )
