"""Copies of labelled sentences, spelt as the web spells them."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from classla_web.document import numbered
from classla_web.packs import Tag
from classla_web.text.alphabets import without_diacritics
from classla_web.train.recipes import Respelling
from classla_web.train.text import Text

# Headings, shouting and hurried posts, each with the share of sentences that get such a copy.
SPELLINGS = (str.upper, 0.01), (str.title, 0.006), (str.lower, 0.02), (without_diacritics, 0.04)
COLLOQUIAL_SHARE = 0.06  # of the sentences
RESPELT, MISTYPED = 0.5, 0.03  # of the words in these
# So many times more sentences are copied, at a weight that much lower, so that each epoch sees others.
VARIETY = 5


def web_copies(text: Text, tags: Sequence[Tag], respellings: Sequence[Respelling]) -> Iterator[Text]:
    chance = np.random.default_rng(0)

    def sample(share: float) -> Text:
        copy = text.only(chance.random(len(text.lengths)) < share * VARIETY)
        copy.sentences["weight"] /= VARIETY
        return copy

    for spelling, share in SPELLINGS:
        copy = sample(share)
        yield replace(copy, forms=[spelling(form) or form for form in copy.forms])
    if respellings:
        yield _colloquial(sample(COLLOQUIAL_SHARE), tags, respellings)


def _colloquial(text: Text, tags: Sequence[Tag], respellings: Sequence[Respelling]) -> Text:
    chance, forms = random.Random(0), []
    rules = [[(re.compile(old), new) for xpos, old, new in respellings if re.match(xpos, tag[0])] for tag in tags]
    words, labels = text.words.tolist(), text.tokens["tag"][:, 0].tolist()
    for start, length in zip(text.starts.tolist(), text.lengths.tolist(), strict=True):
        habits = [habit for habit in (str.lower, without_diacritics) if chance.random() < 0.4]
        for word, label in zip(words[start : start + length], labels[start : start + length], strict=True):
            form = text.forms[word]
            if label >= 0 and len(form) > 3 and form.isalpha():
                form = _respelt(form, rules[label], chance)
            for habit in habits:
                form = habit(form) or form
            forms.append(form)
    distinct, numbers = numbered(forms)
    return replace(text, forms=distinct, words=numbers)


def _respelt(form: str, rules: Sequence[tuple[re.Pattern[str], str]], chance: random.Random) -> str:
    if chance.random() < MISTYPED:  # a letter is lost or repeated
        at = chance.randrange(1, len(form) - 1)
        return form[:at] + form[at] * chance.choice((0, 0, 2, 4)) + form[at + 1 :]
    if chance.random() < RESPELT and (fitting := [rule for rule in rules if rule[0].search(form)]):
        old, new = chance.choice(fitting)
        return old.sub(new, form, count=1) or form
    return form
