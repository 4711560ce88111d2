"""Whether a column of money has the price of one unit or the total of a line."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from basketry.kernels.support.arrays import Floats
from basketry.reading.detect.roles import LINE, meaning

#: How many lines to look at.
SAMPLE_LINES = 20_000
_CLOSE = np.log(1.2)  # prices change, and discounts come and go
_OVERWHELMING = 20
_UNIT_WORDS = ("unit", "each")
_USUALLY_OF_A_UNIT = ("price", f"{LINE}price", "itemcost")


def settle_money(
    role: str, name: str, is_given: bool, items: NDArray[Any], quantities: Floats, money: Floats
) -> tuple[str | None, str]:
    """The column's true role, "price" or "amount", or None if that is open; and the reason."""
    usable = (quantities > 0) & (money > 0)
    items, quantities, money = items[usable], quantities[usable], money[usable]
    if (quantities == 1).all():
        return role, ""
    # From one sale of an item to the next, a price stays and a total follows the quantity.
    order = np.argsort(items, kind="stable")
    more, dearer = np.diff(np.log(quantities[order])), np.diff(np.log(money[order]))
    telling = (np.diff(items[order]) == 0) & (np.abs(more) > 2 * _CLOSE)
    votes = {
        "price": int((telling & (np.abs(dearer) < _CLOSE)).sum()),
        "amount": int((telling & (np.abs(dearer - more) < _CLOSE)).sum()),
    }
    other = "amount" if role == "price" else "price"
    is_plain = is_given or any(word in meaning(name) for word in _UNIT_WORDS)
    off = np.abs(dearer - more if other == "amount" else dearer)
    is_exact = (off[telling] < 0.01).all()
    least = _OVERWHELMING if is_plain else 1 if is_exact else _OVERWHELMING // 4
    if votes[other] >= max(least, 3 * votes[role] + 1, int(telling.sum()) / 2):
        moves = "follows" if other == "amount" else "does not follow"
        what = "the total of a line" if other == "amount" else "the price of one unit"
        return (
            other,
            f"{name!r} {moves} the quantity, so it was read as {what}: `{other}={name!r}`.",
        )
    # A total is a whole number of cents for each unit, and a price need not divide so.
    cents = 100 * money / quantities
    divides = np.abs(cents - cents.round()).max() < 1e-6
    is_likely = is_plain or role == "amount" or meaning(name) in _USUALLY_OF_A_UNIT
    if is_likely or votes["price"] > votes["amount"] or not divides:
        return role, ""
    return None, (
        f"Read no money, since nothing shows what {name!r} is. Give `price={name!r}` if it is the "
        f"price of one unit, or `amount={name!r}` if it is the total of a line."
    )
