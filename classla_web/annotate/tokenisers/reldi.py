"""The tokens and sentences of `reldi-tokeniser`, as CLASSLA-Stanza gets them.

The token pattern and the abbreviations are the library's. None of its tokens spans a space, and a run of letters
between spaces is always one token, so the pattern is tried on the other runs only.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import compress

from reldi_tokeniser import tokeniser as stock

from classla_web.annotate.tokenisers.runs import Runs, with_sentences
from classla_web.document import Tokens

# The commonest cases, for which each of the library's many alternatives would be tried in vain.
_SHORTCUTS = r"""[^\W\d_]++(?=[,"“”»)!?:;]*+$)|[.,)"“”–-]$|\d++(?=,?$)|[„“"(](?=\w)"""
_MAY_BE_ABBREVIATION = r"(?=[^\W\d]+[-.'])"
_STOPS = ".!?…"
_OPENERS = "-»\"'„"


class ReldiTokeniser:
    def __init__(self, rules: str, nonstandard: bool = False) -> None:
        patterns = stock.langs[rules] | {"abbrev": f"{_MAY_BE_ABBREVIATION}(?:{stock.langs[rules]['abbrev']})"}
        # The library's last alternative has the only group, and refers back to it.
        alternatives = "|".join([_SHORTCUTS, *(patterns[kind] for kind in patterns["order"])])
        self._token = re.compile(alternatives, re.I)
        self._never_final: set[str] = stock.abbrevs[rules]["N"]
        self._always_final: set[str] = stock.abbrevs[rules]["S"]
        self._stems = {each.partition(".")[0].upper() for kind in stock.abbrevs[rules].values() for each in kind}
        self._ends_sentence = self._ends_nonstandard if nonstandard else self._ends_standard

    def tokenise(self, paragraphs: Iterable[str]) -> Tokens:
        runs = Runs(paragraphs)
        parts = [self._split(run) for run in compress(runs.texts, runs.is_mixed.tolist())]
        tokens, starts = runs.split(parts)
        forms, glued, paragraph_ends = tokens.forms, tokens.glued.tobytes(), set(tokens.sentence_ends.tolist())
        ends = [
            stop + 1
            for start, part in zip(starts[:-1][runs.is_mixed].tolist(), parts, strict=True)
            if type(part) is list
            for stop, form in enumerate(part, start)
            if (form[-1] == "." or form[0] in _STOPS)
            and stop + 1 not in paragraph_ends
            and self._ends_sentence(form, _ahead(forms, glued, paragraph_ends, stop))
        ]
        return with_sentences(tokens, ends)

    def _split(self, run: str) -> Sequence[str]:
        """A tuple for the commonest case, a word and its comma, which ends no sentence."""
        if (word := run[:-1]).isalpha():
            if run[-1] == ",":
                return word, ","
            if (
                run[-1] == "."
                and len(word) > 1
                and (capitals := word.upper()).strip("MDCLXVI")
                and capitals not in self._stems
            ):
                return [word, "."]
        return [token[0] for token in self._token.finditer(run)]

    def _ends_nonstandard(self, form: str, ahead: str) -> bool:
        if form[0] in _STOPS:
            return True
        return form.lower() not in self._never_final and (
            form.lower() in self._always_final or (len(form) > 2 and ahead.lstrip()[0].isupper())
        )

    def _ends_standard(self, form: str, ahead: str) -> bool:
        if form[0] in _STOPS:
            if ahead[1:2].isdigit():
                return True
        elif len(form) < 3 or form.lower() in self._never_final or ahead[0] in _STOPS:
            return False
        spaced = ahead[0] == " "
        opened = ahead[spaced:].lstrip(_OPENERS)
        return opened[:1].isupper() and len(ahead) - len(opened) <= (3 if spaced else 1)


def _ahead(forms: list[str], glued: bytes, paragraph_ends: set[int], index: int) -> str:
    """The first character of each of the paragraph's next three tokens, with the spaces before them."""
    ahead = ""
    for following in range(index + 1, index + 4):
        if following in paragraph_ends:
            break
        ahead += forms[following][0] if glued[following - 1] else " " + forms[following][0]
    return ahead
