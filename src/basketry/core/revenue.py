"""What lines brought in once returns are taken off, and which items are fees and not products."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from basketry.core.cells.column import factorize
from basketry.core.list_columns import beside
from basketry.core.vocabulary import Vocabulary
from basketry.kernels.statistics.money import net_returns
from basketry.kernels.support.arrays import Bools, Floats, Int64s, as_contiguous

if TYPE_CHECKING:
    from basketry.core.baskets import Baskets

# A product's name may have such a word too, as in CARRIAGE CLOCK or Cherry Charge. So a fee's name
# either ends in a word that means nothing else, or has only words that describe a fee.
_SURE = "postage|fees?|surcharges?|commission|p&p"
_LIKELY = (
    "carriage|delivery|shipping|freight|handling|charges?|discounts?|manual|adjust(ment)?s?|tax|vat|"
    "gratuity|rounding|deposits?"
)
_DESCRIBING = (
    "postage|and|&|bad|debt|bank|card|service|packing|packaging|bottle|next|same|day|standard|express|"
    "free|home|local|international|sales|staff|costs?|insurance|protection"
)
_ANY = f"({_LIKELY}|{_DESCRIBING})"
_FEE = (
    rf"(?i)^((\S+ ){{0,2}}({_SURE})|({_ANY}[ -])*({_LIKELY})([ -]{_ANY})*|postage (and|&) {_ANY}"
    r"|(carrier )?bag charge|coupons(/.*)?)"
    r"( \[.*\])?$"
)
_NOTABLE_SHARE = 1e-4  # of all revenue
_FEWEST_LINES = 5
_DWARFING = 1000  # times the average line


def fee_items(vocabulary: Vocabulary) -> Bools:
    """Per item: whether its name is that of postage, a fee or an entry in the books."""
    if vocabulary.names.dtype != pl.String:
        return np.zeros(len(vocabulary), np.bool_)
    return vocabulary.names.str.contains(_FEE).to_numpy()


def dominant_lines(baskets: "Baskets") -> pl.DataFrame:
    """The lines that are most of their item's revenue, and a part of the whole that matters."""
    amounts = np.nan_to_num(baskets.lines.get("amount", np.empty(0))).clip(0)
    codes, items = baskets.sets.codes[: len(amounts)], len(baskets.vocabulary)
    revenues = np.bincount(codes, amounts, items)
    entries = np.flatnonzero(amounts >= _NOTABLE_SHARE * amounts.sum())
    entries = entries[2 * amounts[entries] > revenues[codes[entries]]]
    # The only line of a dear item dominates nothing, unless it dwarfs all the shop's others.
    many = baskets.item_counts[codes[entries]] >= _FEWEST_LINES
    entries = entries[many | (amounts[entries] * len(amounts) > _DWARFING * amounts.sum())]
    entries = entries[np.argsort(-amounts[entries], kind="stable")]
    of_those_items = np.flatnonzero(np.isin(codes, codes[entries]))
    kept = share_kept(baskets, of_those_items)[np.searchsorted(of_those_items, entries)]
    figures = {
        "item": baskets.vocabulary.names[codes[entries]],
        "line_total": amounts[entries],
        "share_of_item": amounts[entries] / revenues[codes[entries]],
        "returned": 1 - kept,
    }
    keys = baskets.context.keys
    which = [] if keys is None else keys[owners_of(baskets, entries)].get_columns()
    return beside(which, [pl.Series(name, values) for name, values in figures.items()])


def owners_of(baskets: "Baskets", entries: Int64s) -> Int64s:
    """The basket of each of `entries`, which are places in `baskets.sets.codes`."""
    return np.searchsorted(baskets.sets.offsets, entries, "right") - 1


def share_kept(baskets: "Baskets", entries: Int64s) -> Floats:
    """How much of each of `entries` the customer did not return or cancel later, from 0 to 1.

    `entries` must have every line of the items that they concern.
    """
    kept, returns = np.ones(len(entries)), baskets.returns
    if returns is None or len(returns.sets.codes) == 0 or len(entries) == 0:
        return kept
    measure = "quantity" if "quantity" in baskets.lines else "amount"
    ours, theirs = _customer_numbers(baskets, returns)
    buyers, returners = ours[owners_of(baskets, entries)], theirs[returns.sets.owners]
    wanted = returners << 32 | returns.sets.codes
    keys = buyers << 32 | baskets.sets.codes[entries]
    concerned = np.flatnonzero(pl.Series(keys).is_in(pl.Series(wanted).implode()).to_numpy())
    bought = np.nan_to_num(baskets.lines[measure][entries[concerned]]).clip(0)

    # In order of customer, item and time, a return comes right after the purchases open to it.
    times = np.append(_times(baskets, entries[concerned], -1), _times(returns, slice(None), 1))
    order = np.lexsort((times, np.append(keys[concerned], wanted)))
    is_return = order >= len(concerned)
    purchases, lines = order[~is_return], order[is_return] - len(concerned)
    left = as_contiguous(bought[purchases], np.float64)
    net_returns(
        np.searchsorted(keys[concerned[purchases]], wanted[lines]),
        np.cumsum(~is_return, dtype=np.int64)[is_return],
        as_contiguous(-np.nan_to_num(returns.lines[measure][lines]), np.float64),
        returners[lines] > 0,
        left,
    )
    whole = bought[purchases]
    kept[concerned[purchases]] = np.divide(left, whole, out=np.ones(len(left)), where=whole > 0)
    return kept


def _customer_numbers(baskets: "Baskets", returns: "Baskets") -> list[Int64s]:
    """The customers of both, numbered alike. An unknown one is 0."""
    ours, theirs = baskets.context.customer, returns.context.customer
    numbers = np.zeros(len(baskets) + len(returns), np.int64)
    if ours is not None and theirs is not None:
        numbers += factorize(pl.concat([ours, theirs]))[0] + 1
    return np.split(numbers, [len(baskets)])


def _times(baskets: "Baskets", entries: Int64s | slice, unknown: int) -> Int64s:
    """Times as numbers. An unknown one comes first of all with `unknown` -1, and last with 1."""
    times = np.full(len(baskets.sets.codes[entries]), unknown * 2**62)
    if "time" in baskets.lines:
        known = baskets.lines["time"][entries]
        np.copyto(times, known, casting="unsafe", where=~np.isnan(known))
    return times
