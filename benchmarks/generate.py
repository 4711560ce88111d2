"""Generated baskets of several shapes. Each function gives (offsets, items) as NumPy arrays."""

from itertools import pairwise

import numpy as np


def shop(baskets, items, mean_size, seed):
    """Sparse baskets with skewed popularity, where a third of the lines come in bundles."""
    random = np.random.default_rng(seed)
    popularity = np.cumsum(1 / (np.arange(items) + 10.0))

    def draw(shape):
        return np.searchsorted(popularity, random.random(shape) * popularity[-1])

    bundles = draw((items, 5))
    loose_owners = np.repeat(np.arange(baskets), random.geometric(1.5 / mean_size, baskets))
    bundle_owners = np.repeat(np.arange(baskets), random.poisson(mean_size / 10.5, baskets))
    bundled = bundles[draw(len(bundle_owners))]
    bought = random.random(bundled.shape) < 0.7
    owners = np.concatenate([loose_owners, np.repeat(bundle_owners, bought.sum(axis=1))])
    chosen = np.concatenate([draw(len(loose_owners)), bundled[bought]])
    lines = np.sort(owners * items + random.permutation(items)[chosen])
    lines = lines[np.diff(lines, prepend=-1) > 0]
    return np.searchsorted(lines, np.arange(baskets + 1) * items), lines % items


def survey(rows, questions, seed, answers=4, groups=6):
    """Dense rows: one answer to each question, leaning towards that of the row's hidden group."""
    random = np.random.default_rng(seed)
    odds = 0.35 ** np.arange(answers)
    usual = random.choice(answers, (groups, questions), p=odds / odds.sum())
    strays = random.random((rows, questions)) < np.linspace(0.05, 0.6, questions)
    others = random.integers(answers, size=(rows, questions))
    chosen = np.where(strays, others, usual[random.integers(groups, size=rows)])
    return np.arange(rows + 1) * questions, (chosen + answers * np.arange(questions)).ravel()


def as_lists(generated, text=False):
    """Generated baskets as Python lists, of ints or of names."""
    offsets, items = generated
    flat = [f"product {item:06}" for item in items.tolist()] if text else items.tolist()
    return [flat[start:stop] for start, stop in pairwise(offsets.tolist())]
