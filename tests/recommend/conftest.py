import pytest

import basketry as bk
from benchmarks import generate

METHODS = {
    "weighted": {},
    "weighted-pairs": {
        "penalty": 5,
        "dropout": 0.1,
        "size_discount": 0.5,
        "pairs": 60,
        "popularity": 0.1,
    },
    "confidence": {"min_count": 4},
    "popular": {},
}


@pytest.fixture(scope="session")
def shop():
    """Generated baskets, as lists of names."""
    return generate.as_lists(generate.shop(700, 150, 6, seed=1), text=True)


@pytest.fixture(scope="session", params=METHODS)
def new_model(request):
    """Makes an unfitted model, once for each method."""
    return lambda: bk.Recommender(request.param.split("-")[0], **METHODS[request.param])


@pytest.fixture(scope="session")
def model(new_model, shop):
    return new_model().fit(shop[:600])


@pytest.fixture(scope="session")
def questions(model, shop):
    """New baskets, from empty to large, of items that the model knows."""
    known = set(model.items)
    return [
        [],
        model.items[::2],
        *([item for item in each if item in known] for each in shop[600:640]),
    ]
