"""The annotation of `classla.Pipeline`, from the same checkpoints. This part holds the strings, in a worker.

Nothing is kept from one call to the next, so a batch gives the same result in whichever worker it lands.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from classla_web.annotate.official import context_ends
from classla_web.annotate.official.checkpoints import END, UNKNOWN, Features, Lexicon, Vocabulary, tagged
from classla_web.annotate.official.layers import Entities, Syntax
from classla_web.annotate.official.pretagging import Pretagger
from classla_web.document import DEPREL, NAME, Analysis, Annotation, Labels, Tokens, entity_spans, numbered
from classla_web.store.prepared import Ids, Prepared

Tag = tuple[str, str, str]  # XPOS, UPOS and features

_SPELL_OUT, _KEEP, _LOWER = range(3)  # the lemmatiser's edits


class ClasslaAnnotator:
    def __init__(
        self,
        models: Mapping[str, Prepared],
        networks: Mapping[str, Callable[..., Any]],
        pretag: Pretagger,
        spelling: Callable[[str], str] = str,
    ) -> None:
        """`models` and `networks` are by the kind of checkpoint. `spelling` gives a word as their data has it."""
        self._pretag, self._spelling = pretag, spelling
        pretrained = Vocabulary(models["pretrain"], "word")
        self._tagger = _Tagger(models["pos"], pretrained, networks["pos"])
        self._lemmatiser = _Lemmatiser(models["lemma"], models["pos"], networks["lemma"])
        self._syntax = Syntax(models["depparse"], pretrained, networks["depparse"]) if "depparse" in models else None
        self._entities = Entities(models["ner"], networks["ner"]) if "ner" in models else None

    def annotate(self, tokens: Tokens) -> Annotation:
        forms, form_ids = numbered(tokens.forms)
        spelt = list(map(self._spelling, forms))
        if spelt == forms:
            return self._annotate(tokens)
        found = self._annotate(replace(tokens, forms=Labels(spelt, form_ids).per_token()))
        pairs, analysis_ids = np.unique(found.analysis_ids * len(forms) + form_ids, return_inverse=True)
        analyses = [
            found.analyses[analysis]._replace(form=forms[form])
            for analysis, form in (divmod(pair, len(forms)) for pair in pairs.tolist())
        ]
        return replace(found, tokens=tokens, analyses=analyses, analysis_ids=analysis_ids)

    def _annotate(self, tokens: Tokens) -> Annotation:
        forms = sorted(set(tokens.forms))  # neighbours then share their beginnings
        numbers = {form: number for number, form in enumerate(forms)}
        form_ids = np.fromiter(map(numbers.__getitem__, tokens.forms), np.intp, len(tokens.forms))
        annotation = self._analyse(tokens, forms, form_ids) if forms else Annotation(tokens, [], form_ids)
        nothing = Labels([], form_ids)
        if self._syntax:
            annotation.heads, annotation.columns[DEPREL] = (
                self._syntax.parse(annotation) if forms else (form_ids, nothing)
            )
        if self._entities:
            tags = self._entities.find(forms, form_ids, tokens.sentence_ends) if forms else nothing
            annotation.spans[NAME] = entity_spans(tags, tokens.sentence_ends)
        return annotation

    def _analyse(self, tokens: Tokens, forms: list[str], form_ids: Ids) -> Annotation:
        tags, tag_ids = self._tagger.tag(forms, form_ids, tokens.sentence_ends)
        pretags = self._pretag(forms)
        tag_ids[np.array([pretag is not None for pretag in pretags])[form_ids]] = 0
        pairs, analysis_ids = np.unique(form_ids * len(tags) + tag_ids, return_inverse=True)
        readings: list[tuple[str, str, Tag]] = []  # a form, its lemma if the tokeniser gives one, and its tag
        for form_id, tag_id in (divmod(pair, len(tags)) for pair in pairs.tolist()):
            if pretag := pretags[form_id]:
                readings.append((forms[form_id], pretag.lemma, (pretag.xpos, pretag.upos, "_")))
            else:
                readings.append((forms[form_id], "", tags[tag_id]))
        words = list(dict.fromkeys((form, tag[0]) for form, lemma, tag in readings if not lemma))
        lemmas = dict(zip(words, self._lemmatiser.lemmas(words), strict=True))
        analyses = [Analysis(form, lemma or lemmas[form, tag[0]], *tag) for form, lemma, tag in readings]
        return Annotation(tokens, analyses, analysis_ids)


class _Tagger:
    def __init__(self, model: Prepared, pretrained: Vocabulary, network: Callable[..., Any]) -> None:
        self._pretrained, self._network, self._features = pretrained, network, Features(model)
        self._words, self._characters = Vocabulary(model, "word"), Vocabulary(model, "char")
        self._xpos, self._upos = Vocabulary(model, "xpos").units, Vocabulary(model, "upos").units

    def tag(self, forms: Sequence[str], form_ids: Ids, sentence_ends: Ids) -> tuple[list[Tag], Ids]:
        """The distinct tags, and each token's index among them."""
        words = {"word": self._words.ids(forms), "pretrained": self._pretrained.ids(forms)}
        lengths = np.diff(context_ends(sentence_ends), prepend=0)
        choices = self._network(words, self._characters.spellings(forms), form_ids, lengths)
        as_bytes = choices.view(np.dtype((np.void, choices[0].nbytes)))[:, 0]
        _, examples, tag_ids = np.unique(as_bytes, return_index=True, return_inverse=True)
        rows = choices[examples].tolist()
        return [
            (self._xpos[xpos], self._upos[upos], self._features.text(*feats)) for xpos, upos, *feats in rows
        ], tag_ids


class _Lemmatiser:
    """Its network spells out a lemma only where nothing else decides it."""

    def __init__(self, model: Prepared, tagger: Prepared, network: Callable[..., Any]) -> None:
        self._network = network
        self._by_tag = Lexicon(model, "tagged") or Lexicon(tagger, "tagged")
        self._by_form = Lexicon(model, "forms")
        self._characters, self._tags = Vocabulary(model, "char"), Vocabulary(model, "pos")
        self._alphabet = frozenset(self._characters.units)

    def lemmas(self, words: Sequence[tuple[str, str]]) -> list[str]:
        """The lemma of each (form, XPOS)."""
        lowered = [form.lower() for form, _ in words]
        by_tag = self._by_tag.lemmas([tagged(form, xpos) for form, (_, xpos) in zip(lowered, words, strict=True)])
        lemmas = [
            first or second or ("" if self._alphabet.issuperset(form) else form)
            for first, second, form in zip(by_tag, self._by_form.lemmas(lowered), lowered, strict=True)
        ]
        if unknown := [number for number, lemma in enumerate(lemmas) if not lemma]:
            forms, tags = zip(*(words[number] for number in unknown), strict=True)
            edits, spelt = self._network(self._characters.spellings(forms), self._tags.ids(tags))
            for number, form, edit, characters in zip(unknown, forms, edits.tolist(), spelt.tolist(), strict=True):
                lemmas[number] = self._edited(form, edit, characters[: characters.index(END)])
        return lemmas

    def _edited(self, form: str, edit: int, characters: list[int]) -> str:
        if edit == _SPELL_OUT and characters and UNKNOWN not in characters:
            return "".join([self._characters.units[character] for character in characters])
        return form.lower() if edit == _LOWER else form
