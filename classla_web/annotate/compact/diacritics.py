"""Finds the standard spelling of a word that was typed without its diacritics, for its lemma."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice, product

from classla_web.annotate.compact.lemmatiser import Lemmatiser

_MOST_VARIANTS = 100


class DiacriticRestorer:
    def __init__(self, plain_letters: Mapping[str, Sequence[str]], lemmatiser: Lemmatiser) -> None:
        """`plain_letters` has the letters that each plain spelling may stand for."""
        self._lemmatiser = lemmatiser
        self._choices = {
            case(plain): [case(plain), *map(case, letters)]
            for plain, letters in plain_letters.items()
            for case in (str.upper, str.title, str.lower)
        }
        self._plain = re.compile(f"({'|'.join(map(re.escape, sorted(self._choices, key=len, reverse=True)))})")

    def may_lack(self, form: str) -> bool:
        return form.isascii() and form.isalpha() and self._plain.search(form) is not None

    def restore(self, forms: list[str], tag_keys: list[str], chosen: list[int]) -> None:
        """Replaces each chosen form by a variant, if one is better attested with its tag."""

        def levels(spellings: list[tuple[int, str]]) -> list[int]:
            readings = [form for _, form in spellings], [tag_keys[index] for index, _ in spellings]
            return self._lemmatiser.attestation(*readings).tolist() if spellings else []

        best = dict(zip(chosen, levels([(index, forms[index]) for index in chosen]), strict=True))
        doubtful = [index for index in chosen if best[index] < Lemmatiser.UNDER_ITS_TAG]
        variants = [(index, variant) for index in doubtful for variant in self._variants(forms[index])]
        for (index, variant), level in zip(variants, levels(variants), strict=True):
            if level > best[index]:
                forms[index], best[index] = variant, level

    def _variants(self, form: str) -> list[str]:
        parts = [self._choices[part] if index % 2 else [part] for index, part in enumerate(self._plain.split(form))]
        return list(map("".join, islice(product(*parts), 1, _MOST_VARIANTS)))
