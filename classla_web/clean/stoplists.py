"""jusText's lists of frequent words."""

from collections.abc import Iterable

import justext


def stopwords(stoplists: Iterable[str]) -> frozenset[str]:
    return frozenset().union(*map(justext.get_stoplist, stoplists))
