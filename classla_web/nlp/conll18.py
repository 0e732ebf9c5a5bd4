"""The metrics of the CoNLL 2018 shared task (Zeman et al. 2018): F1 scores from raw text."""

from collections.abc import Callable, Hashable, Iterator
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from classla_web.document import DEPREL, FORM, MULTIWORD, NO_HEAD, NO_VALUE, Analysis, Annotation
from classla_web.errors import ClasslaWebError
from classla_web.formats.columns import running_texts
from classla_web.text.normalize import normalize

_UNIVERSAL_FEATURES = """PronType NumType Poss Reflex Foreign Abbr Gender Animacy Number Case Definite Degree VerbForm
Mood Tense Aspect Voice Evident Polarity Person Polite"""
_FUNCTION_RELATIONS = "aux cop mark det clf case cc"
_CONTENT_RELATIONS = """nsubj obj iobj csubj ccomp xcomp obl vocative expl dislocated advcl advmod discourse nmod appos
nummod acl amod conj fixed flat compound list parataxis orphan goeswith reparandum root dep"""
_ROOT, _UNALIGNED = -1, -2


def raw_paragraphs(gold: Annotation) -> list[str]:
    """The text that a treebank's tokens were cut from."""
    tokens = gold.tokens
    paragraphs = running_texts(gold, tokens.sentence_ends[tokens.paragraph_ends - 1]) if tokens.forms else []
    return list(filter(None, map(normalize, paragraphs)))


@cache
def _universal(feats: str) -> frozenset[str]:
    return frozenset(each for each in feats.split("|") if each.partition("=")[0] in _UNIVERSAL_FEATURES.split())


class _Words:
    """An annotation's words, each with its token's span in the text without spaces."""

    def __init__(self, annotation: Annotation) -> None:
        self.analyses: list[Analysis] = [annotation.analyses[number] for number in annotation.analysis_ids.tolist()]
        written, self.is_multiword = list(annotation.tokens.forms), [False] * len(self.analyses)
        firsts = np.arange(len(written))
        if spans := annotation.spans.get(MULTIWORD):
            for start, end, form in zip(spans.starts, spans.ends, spans.attributes[FORM], strict=True):
                written[start:end], firsts[start:end] = [form, *[""] * (end - start - 1)], start
                self.is_multiword[start:end] = [True] * (end - start)
        written = [normalize(form).replace(" ", "") for form in written]
        self.text, offsets = "".join(written), np.cumsum([0, *map(len, written)])
        self.starts, self.ends = offsets[firsts].tolist(), offsets[firsts + 1].tolist()
        self.tokens = set(zip(self.starts, self.ends, strict=True))
        self.sentences = set(pairwise([0, *offsets[annotation.tokens.sentence_ends].tolist()]))

        heads = np.full(len(written), NO_HEAD) if annotation.heads is None else annotation.heads
        sentence_starts = annotation.tokens.sentence_starts()
        self.has_tree = np.isin(sentence_starts, sentence_starts[heads == 0])
        self.heads = np.where(heads > 0, sentence_starts + heads - 1, _ROOT).tolist()
        self.relations = [relation.partition(":")[0] for relation in annotation.column(DEPREL).per_token()]
        self.is_content = np.isin(self.relations, _CONTENT_RELATIONS.split())
        self.function_words: list[list[int]] = [[] for _ in written]
        for word in np.flatnonzero(np.isin(self.relations, _FUNCTION_RELATIONS.split()) & (heads > 0)).tolist():
            self.function_words[self.heads[word]].append(word)

    def lies_before(self, word: int, end: int) -> bool:
        """Whether it belongs to a span of multiword tokens that reaches so far."""
        if word == len(self.starts):
            return False
        return bool(self.starts[word] < end if self.is_multiword[word] else self.ends[word] <= end)

    def morphology(self, word: int) -> Hashable:
        return self.analyses[word].upos, _universal(self.analyses[word].feats)


def _aligned(gold: _Words, ours: _Words) -> Iterator[tuple[int, int]]:
    """Words with the same span; and where either side has a multiword token, words with the same form."""
    true = found = 0
    while true < len(gold.starts) and found < len(ours.starts):
        if gold.is_multiword[true] or ours.is_multiword[found]:
            end = gold.ends[true] if gold.is_multiword[true] else ours.ends[found]
            if not ours.is_multiword[found] and ours.starts[found] < gold.starts[true]:
                found += 1
            elif not gold.is_multiword[true] and gold.starts[true] < ours.starts[found]:
                true += 1
            first_true, first_found = true, found
            while gold.lies_before(true, end) or ours.lies_before(found, end):
                if found == len(ours.starts) or (true < len(gold.starts) and gold.starts[true] <= ours.starts[found]):
                    end, true = max(end, gold.ends[true] * gold.is_multiword[true]), true + 1
                else:
                    end, found = max(end, ours.ends[found] * ours.is_multiword[found]), found + 1
            pairs = _common_subsequence(gold.analyses[first_true:true], ours.analyses[first_found:found])
            yield from ((first_true + left, first_found + right) for left, right in pairs)
        elif (gold.starts[true], gold.ends[true]) == (ours.starts[found], ours.ends[found]):
            yield true, found
            true, found = true + 1, found + 1
        elif gold.starts[true] <= ours.starts[found]:
            true += 1
        else:
            found += 1


def _common_subsequence(left: list[Analysis], right: list[Analysis]) -> Iterator[tuple[int, int]]:
    same = [[a.form.lower() == b.form.lower() for b in right] for a in left]
    longest = [[0] * (len(right) + 1) for _ in range(len(left) + 1)]
    for a in reversed(range(len(left))):
        for b in reversed(range(len(right))):
            longest[a][b] = max(longest[a + 1][b + 1] + same[a][b], longest[a + 1][b], longest[a][b + 1])
    a = b = 0
    while a < len(left) and b < len(right):
        if same[a][b]:
            yield a, b
            a, b = a + 1, b + 1
        elif longest[a][b] == longest[a + 1][b]:
            a += 1
        else:
            b += 1


def conll18_scores(gold: Annotation, system: Annotation) -> dict[str, float]:
    """From 0 to 1, under the shared task's names. What the treebank or the system lacks is left out."""
    true, ours = _Words(gold), _Words(system)
    if normalize(true.text) != normalize(ours.text):
        raise ClasslaWebError("The annotation is not of the treebank's text, so it cannot be scored against it.")
    pairs = list(_aligned(true, ours))
    as_gold = {found: word for word, found in pairs} | {_ROOT: _ROOT}

    # The words that a metric counts, on each side. A treebank may have trees for only some of its sentences.
    every = np.ones(len(true.starts), np.bool_), np.ones(len(ours.starts), np.bool_)
    parsed = true.has_tree, true.has_tree[np.searchsorted(true.starts, ours.starts, "right") - 1]
    content = parsed[0] & true.is_content, parsed[1] & ours.is_content

    def f1(is_right: Callable[[int, int], bool], counted: tuple[NDArray[np.bool_], ...] = every) -> float:
        right = sum(is_right(*pair) for pair in pairs if counted[0][pair[0]])
        return 2 * right / max(sum(int(side.sum()) for side in counted), 1)

    def lemma(word: int, found: int) -> bool:
        return true.analyses[word].lemma in (NO_VALUE, ours.analyses[found].lemma)

    def attached(word: int, found: int) -> bool:
        return bool(true.heads[word] == as_gold.get(ours.heads[found], _UNALIGNED))

    def labelled(word: int, found: int) -> bool:
        return attached(word, found) and true.relations[word] == ours.relations[found]

    def with_morphology(word: int, found: int) -> bool:
        wanted = [(each, true.relations[each], true.morphology(each)) for each in (word, *true.function_words[word])]
        given = [found, *ours.function_words[found]]
        return wanted == [(as_gold.get(each), ours.relations[each], ours.morphology(each)) for each in given]

    _, lemmas, xpos, upos, feats = (any(map(NO_VALUE.__ne__, values)) for values in zip(*true.analyses, strict=True))
    trees = true.has_tree.any() and system.heads is not None
    found = {
        "Tokens": 2 * len(true.tokens & ours.tokens) / (len(true.tokens) + len(ours.tokens)),
        "Sentences": 2 * len(true.sentences & ours.sentences) / (len(true.sentences) + len(ours.sentences)),
        "Words": f1(lambda a, b: True),
        "UPOS": f1(lambda a, b: true.analyses[a].upos == ours.analyses[b].upos) if upos else None,
        "XPOS": f1(lambda a, b: true.analyses[a].xpos == ours.analyses[b].xpos) if xpos else None,
        "UFeats": f1(lambda a, b: _universal(true.analyses[a].feats) == _universal(ours.analyses[b].feats))
        if feats
        else None,
        "Lemmas": f1(lemma) if lemmas else None,
        "UAS": f1(attached, parsed) if trees else None,
        "LAS": f1(labelled, parsed) if trees else None,
        "CLAS": f1(labelled, content) if trees else None,
        "MLAS": f1(lambda a, b: attached(a, b) and with_morphology(a, b), content) if trees else None,
        "BLEX": f1(lambda a, b: labelled(a, b) and lemma(a, b), content) if trees and lemmas else None,
    }
    return {name: value for name, value in found.items() if value is not None}
