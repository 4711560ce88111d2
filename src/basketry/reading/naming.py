"""What the user says about items: their names, their groups, and which to leave out."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from basketry.core.matching import look_up
from basketry.core.recoding import Recoding, clean_label
from basketry.core.vocabulary import Vocabulary, as_list
from basketry.errors import BasketryError
from basketry.reading.catalogue import Catalogue, known_column
from basketry.reading.options import ReadOptions, log


def labelled(
    recoding: Recoding, labels: Catalogue, item_column: Any, options: ReadOptions
) -> Recoding:
    """Name each id. Ids that share a name stay apart, each with its id in brackets."""
    old = recoding.vocabulary
    mapping, details = labels.mapping(
        old,
        item_column,
        options.label_column,
        may_lack_names=old.ids is not None
        or options.group_items is not None
        or options.group_column is not None,
    )
    found, entries = look_up(old, mapping, "labels", "name")
    ids = old.names if old.ids is None else old.ids
    if ids.dtype.is_float() and ids.equals(ids.cast(pl.Int64, strict=False).cast(ids.dtype)):
        ids = ids.cast(pl.Int64)  # pandas turns ids into floats beside a gap
    unnamed = ids if old.ids is None else old.labels
    names = [own if name is None else name for own, name in zip(unnamed, found, strict=True)]
    vocabulary, codes = Recoding.named(names, ids)
    if details is not None:
        details = details[pl.Series(entries[np.argsort(codes)]).replace(-1, None)]
    elif old.details is not None:
        details = old.details[np.argsort(codes)]
    uses = Counter(map(str, map(clean_label, mapping.values())))
    shared = frozenset(name for name, count in uses.items() if count > 1)
    return recoding.then(Recoding(replace(vocabulary, details=details, shared_names=shared), codes))


def without(recoding: Recoding, exclude: Any) -> Recoding:
    """Leave out items, given by label or id."""
    vocabulary = recoding.vocabulary
    keep = np.ones(len(vocabulary), bool)
    for item in as_list(exclude):
        if isinstance(item, str) and item in vocabulary.shared_names:  # it means each of them
            twins = vocabulary.names.str.contains(rf"^{pl.escape_regex(item)}( \[.*\])?$")
            keep &= ~twins.to_numpy()
        elif (code := vocabulary.find(item)) is None:  # no error: `where` may have left it out
            log.warning(f"`exclude=`: {vocabulary.describe_unknown(item)}")
        else:
            keep[code] = False
    return recoding.keeping(keep)


def look_alikes(vocabulary: Vocabulary) -> list[str]:
    """Some names that differ only in case, width, spacing or a full stop, if there are any."""
    names = vocabulary.names
    if names.dtype != pl.String:
        return []
    folded = names.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
    folded = folded.str.replace_all(" ", "", literal=True)
    shared = folded.filter(folded.is_duplicated())
    return names.filter(folded == shared[0]).to_list() if len(shared) else []


def groups_for(
    vocabulary: Vocabulary, options: ReadOptions, labels: Catalogue | None, item_column: Any
) -> Mapping[Any, Any]:
    """Each item's group, from a table of groups or else from a column of the `labels` table."""
    source, column = options.group_items, options.group_column
    name = column if source is None else source
    if (
        labels
        and isinstance(name, str | int)
        and not os.path.isfile(str(name))
        and labels.has(name)
    ):
        return labels.mapping(vocabulary, item_column, name, "group_items")[0]
    if source is None and known_column(column, vocabulary) is None:
        raise BasketryError("`group_column=` needs `group_items=`, or `labels=` with that column.")
    return read_mapping(name, "group_items", vocabulary, item_column, column)[0]


def read_mapping(
    source: Any, option: str, vocabulary: Vocabulary, item_column: Any, column: Any = None
) -> tuple[Mapping[Any, Any], pl.DataFrame | None]:
    """See `Catalogue.mapping`. The source may also name a column of the item table."""
    if (known := known_column(source, vocabulary)) is not None:
        return known, None
    if isinstance(source, str) and re.fullmatch(r"[\w ]+", source) and not os.path.exists(source):
        columns = [] if vocabulary.details is None else vocabulary.details.columns
        fix = (
            f"They have {', '.join(columns)}." if columns else "Give a table with it as `labels=`."
        )
        raise BasketryError(
            f"`{option}=`: {source!r} is no file, and no column of the items. {fix}"
        )
    return Catalogue(source, option).mapping(vocabulary, item_column, column)
