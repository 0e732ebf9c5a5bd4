"""The tokens and sentences of `reldi-tokeniser`, as CLASSLA-Stanza gets them.

The token pattern and the abbreviations are the library's. None of its tokens spans a space, and a run of letters
between spaces is always one token, so the pattern is tried on the other runs only.
"""

import re
from collections.abc import Iterable

from reldi_tokeniser import tokeniser as stock

from classla_web.annotate.tokenisers.runs import MAX_RUN_CHARS, as_tokens, pieces_of
from classla_web.document import Tokens

# The commonest cases, for which each of the library's many alternatives would be tried in vain.
_SHORTCUTS = r"""[^\W\d_]++(?=[,"“”»)!?:;]*+$)|[.,]$"""
_STOPS = ".!?…"
_OPENERS = "-»\"'„"


class ReldiTokeniser:
    def __init__(self, rules: str, nonstandard: bool = False) -> None:
        patterns = stock.langs[rules]
        # The library's last alternative has the only group, and refers back to it.
        alternatives = "|".join([_SHORTCUTS, *(patterns[kind] for kind in patterns["order"])])
        self._token = re.compile(alternatives, re.I)
        self._never_final: set[str] = stock.abbrevs[rules]["N"]
        self._always_final: set[str] = stock.abbrevs[rules]["S"]
        self._ends_sentence = self._ends_nonstandard if nonstandard else self._ends_standard

    def tokenise(self, paragraphs: Iterable[str]) -> Tokens:
        forms: list[str] = []
        glued: set[int] = set()
        sentence_ends: list[int] = []
        paragraph_ends = []
        for paragraph in paragraphs:
            stops = []
            for run in paragraph.split(" "):
                if run.isalpha() and len(run) <= MAX_RUN_CHARS:
                    forms.append(run)
                    continue
                for form in self._split(run):
                    if form[-1] == "." or form[0] in _STOPS:
                        stops.append(len(forms))
                    glued.add(len(forms))
                    forms.append(form)
                glued.remove(len(forms) - 1)
            sentence_ends += [
                stop + 1
                for stop in stops
                if stop + 1 < len(forms) and self._ends_sentence(forms[stop], _ahead(forms, glued, stop))
            ]
            sentence_ends.append(len(forms))
            paragraph_ends.append(len(sentence_ends))
        return as_tokens(forms, glued, sentence_ends, paragraph_ends)

    def _split(self, run: str) -> list[str]:
        if len(run) <= MAX_RUN_CHARS:
            return [token[0] for token in self._token.finditer(run)]
        return [form for piece in pieces_of(run) for form in self._split(piece)]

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


def _ahead(forms: list[str], glued: set[int], index: int) -> str:
    """The first character of each of the next three tokens, with the spaces before them."""
    ahead = ""
    for following in range(index + 1, min(index + 4, len(forms))):
        ahead += forms[following][0] if following - 1 in glued else " " + forms[following][0]
    return ahead
