"""Tells apart the languages for which there is no text to train the identifier on."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from justext import get_stoplist
from numpy.typing import NDArray

from classla_web.clean.identifier import JUDGED_PREFIX_CHARS
from classla_web.languages import LANGUAGES, OTHER_LANGUAGES

_ODDS_PER_WORD = 2.5  # how much likelier each frequent word makes its language
_SIGNS = re.compile(r"[\d.,:;!?()\"“”„«»]+")


class StoplistVote:
    """Has the interface of `Identifier`. Each of jusText's frequent words votes for its languages."""

    def __init__(self) -> None:
        languages = [*(LANGUAGES[code] for code in ("bg", "mk", "sl", "hr")), *OTHER_LANGUAGES.values()]
        self.labels = ["hbs" if language.is_serbo_croatian else language.code for language in languages]
        self._voters: dict[str, list[int]] = defaultdict(list)
        for number, language in enumerate(languages):
            for word in {word for name in language.stoplists for word in get_stoplist(name)}:
                self._voters[word].append(number)

    def probabilities(self, texts: Sequence[str]) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        votes, letters = np.zeros((len(texts), len(self.labels))), np.zeros(len(texts), np.intp)
        for number, text in enumerate(texts):
            words = _SIGNS.sub(" ", text[:JUDGED_PREFIX_CHARS].lower()).split()
            voted = [language for word in set(words) for language in self._voters.get(word, ())]
            votes[number], letters[number] = (np.bincount(voted, minlength=len(self.labels)), sum(map(len, words)))
        weights = _ODDS_PER_WORD ** (votes - votes.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True), letters
