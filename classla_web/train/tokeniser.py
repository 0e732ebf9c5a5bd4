"""Learns a tokeniser, a sentence splitter and multiword tokens from the text of a treebank."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.letters import HashIndex, Letters, salted
from classla_web.annotate.tokenisers.learnt import (
    ALWAYS,
    BY_MODEL,
    CLASSES,
    DIGIT,
    LOWER,
    NEVER,
    STOP,
    TERMINAL,
    Characters,
    Segments,
    TokeniserTables,
    lowered,
)
from classla_web.document import FORM, MULTIWORD, Annotation, Indices, numbered
from classla_web.train.edits import Example, learn_edits
from classla_web.train.linear import fit_decisions

RARE = 0.002  # between two classes of characters, an outcome so rare is not worth asking the model
MOST_WORDS = 400_000  # more teach little
_USES_OF_A_CLEAR_TOKEN, _USES_OF_AN_AMBIGUOUS_TOKEN = 2, 1000


class _WrittenTokens:
    """A treebank's tokens, and where they stand in its text."""

    def __init__(self, treebank: Annotation) -> None:
        tokens = treebank.tokens
        size = int(tokens.sentence_ends.take(tokens.sentence_ends.searchsorted(MOST_WORDS), mode="clip"))
        forms, glued, is_token = tokens.forms[:size], tokens.glued[:size].copy(), np.ones(size, np.bool_)
        words = list(forms)
        if spans := treebank.spans.get(MULTIWORD):
            for start, end, form in zip(spans.starts, spans.ends, spans.attributes[FORM], strict=True):
                if end <= size:
                    words[start], forms[start], glued[start] = " ".join(forms[start:end]), form, glued[end - 1]
                    is_token[start + 1 : end] = False
        kept = np.flatnonzero(is_token)
        self.forms, self.words = ([each[index] for index in kept.tolist()] for each in (forms, words))
        self.upos = numbered([each.upos for each in treebank.analyses])[1][treebank.analysis_ids[kept]]
        self.opens_sentence = np.isin(kept, [0, *tokens.sentence_ends])
        opens_paragraph = np.isin(kept, [0, *tokens.sentence_ends[tokens.paragraph_ends - 1]])
        glued = glued[kept] if glued.any() else self._usual_glue()
        gaps = np.where(opens_paragraph, "\n", np.where(np.roll(glued, 1), "", " ")).tolist()
        self.text = Characters("".join(map(str.__add__, gaps, self.forms)).split("\n")[1:])
        lengths = np.array(list(map(len, self.forms)))
        self.starts: Indices = (lengths + list(map(len, gaps))).cumsum() - lengths + 1

    def _usual_glue(self) -> NDArray[np.bool_]:
        """For a treebank that does not record its spacing."""
        closes, opens = (
            np.array([form[0] in signs and not form[-1].isalnum() for form in self.forms])
            for signs in (".,;:!?)]»”", "([«„")
        )
        glued: NDArray[np.bool_] = np.roll(closes, -1) | opens
        return glued


def learn_tokeniser(treebank: Annotation) -> dict[str, NDArray[Any]]:
    """The arrays that `LearntTokeniser` takes."""
    gold = _WrittenTokens(treebank)
    text = gold.text
    is_start = np.zeros(len(text.text), np.bool_)
    is_start[gold.starts] = True
    possible = np.flatnonzero(text.rules(np.full((2, CLASSES, CLASSES), BY_MODEL, np.uint8)))
    token_rules = _token_rules(*_counts(text.pairs(text.gaps_before(possible)), is_start[possible]))
    doubtful = np.flatnonzero(text.rules(token_rules) == BY_MODEL)
    token_weights = fit_decisions(text.token_features(text.gaps_before(doubtful)), is_start[doubtful])

    forms, results = (lowered("\n".join(each)).split("\n") for each in (gold.forms, gold.words))
    readings: dict[str, Counter[str]] = defaultdict(Counter)
    for form, result in zip(forms, results, strict=True):
        readings[form][result] += 1
    words, firsts, numbers = np.unique(salted(Letters(forms).whole(), 0), return_index=True, return_inverse=True)
    word_kinds = _word_kinds(gold, numbers)
    tokens = Segments(text, gold.starts, HashIndex(words), word_kinds)

    inner = np.flatnonzero(~tokens.is_first)
    pairs = text.pairs(tokens.gaps_before(inner))
    ends, total = _counts(pairs, gold.opens_sentence[inner])
    sentence_rules = np.where(ends > RARE * total, BY_MODEL, NEVER).astype(np.uint8)
    sentence_rules[1, [STOP, TERMINAL]] = BY_MODEL
    doubtful = inner[sentence_rules[pairs] == BY_MODEL]
    sentence_weights = fit_decisions(tokens.sentence_features(doubtful), gold.opens_sentence[doubtful])

    is_single = np.array([[*readings[forms[first]]] == [forms[first]] for first in firsts.tolist()])
    expansions = [(form, *own) for form, own in readings.items() if len(own) == 1 and form not in own]
    rules, weights = (token_rules, sentence_rules), (token_weights, sentence_weights)
    arrays = vars(TokeniserTables(*rules, *weights, words, word_kinds, is_single, np.array(expansions, str)))
    if is_single.all():
        return arrays
    ambiguous, seen, chosen = {form for form, own in readings.items() if len(own) > 1}, Counter[str](), []
    for index, form in enumerate(forms):
        seen[form] += 1
        if seen[form] <= (_USES_OF_AN_AMBIGUOUS_TOKEN if form in ambiguous else _USES_OF_A_CLEAR_TOKEN):
            chosen.append(index)
    examples = [Example(forms[index], "", results[index]) for index in chosen]
    return (
        arrays
        | learn_edits(examples, lambda some: tokens.context(np.array(chosen)[some]), readings, ambiguous).arrays()
    )


def _counts(pairs: tuple[NDArray[Any], ...], is_boundary: NDArray[np.bool_]) -> tuple[Indices, Indices]:
    """For each cell of a table of rules: its boundaries, and all its gaps."""
    boundaries, total = np.zeros((2, 2, CLASSES, CLASSES), np.intp)
    np.add.at(boundaries, pairs, is_boundary)
    np.add.at(total, pairs, 1)
    return boundaries, total


def _token_rules(boundaries: Indices, total: Indices) -> NDArray[np.uint8]:
    """Unless the treebank shows otherwise, punctuation and spaces divide tokens, and letters and digits do not."""
    rules = np.full(total.shape, ALWAYS, np.uint8)
    rules[0, LOWER : DIGIT + 1, LOWER : DIGIT + 1] = rules[0, STOP, STOP] = NEVER
    exceptions = np.where(rules == ALWAYS, total - boundaries, boundaries)
    rules[exceptions > RARE * total] = BY_MODEL
    rules[0][(rules[0] == ALWAYS) & (exceptions[0] > 0)] = BY_MODEL
    return rules


def _word_kinds(gold: _WrittenTokens, numbers: Indices) -> NDArray[np.uint8]:
    """A word that occurs once gets none, so that the models learn what to do with new words."""
    uses = np.zeros((numbers.max() + 1, gold.upos.max() + 1), np.intp)
    np.add.at(uses, (numbers, gold.upos), 1)
    in_lower_case = np.bincount(numbers, [form[0].islower() for form in gold.forms]) > 0
    kinds: NDArray[np.uint8] = ((2 * uses.argmax(axis=1) + 2 + in_lower_case) * (uses.sum(axis=1) > 1)).astype(np.uint8)
    return kinds
