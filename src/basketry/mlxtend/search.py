"""Run the depth-first miner on sets of column positions."""

from basketry.core.baskets import Baskets
from basketry.core.sets import Sets
from basketry.core.thresholds import DEFAULT_MAX_RESULTS
from basketry.core.vocabulary import Vocabulary
from basketry.errors import TooManyResultsError
from basketry.kernels.support.arrays import CountedSets
from basketry.mining.query import Query
from basketry.runtime.threads import LimitExceededError


def search(
    rows: Sets, width: int, min_count: int, max_size: int, kind: str, threads: int
) -> CountedSets:
    """The itemsets of one `kind` that are in at least `min_count` of the `rows`."""
    baskets = Baskets(rows, Vocabulary.numbered(width))
    query = Query(baskets, min_count, 1, max_size, kind, "eclat", threads)
    try:
        return query.run(DEFAULT_MAX_RESULTS).expand(threads)
    except LimitExceededError:
        raise TooManyResultsError(
            f"More than {DEFAULT_MAX_RESULTS:,} itemsets are in at least {min_count:,} of the "
            f"{len(rows):,} rows. Raise `min_support=` or set `max_len=`."
        ) from None
