"""The annotation of `classla.Pipeline`, from the same checkpoints and model classes.

Nothing is kept from one call to the next, so a batch gives the same result in whichever worker it lands.
"""

from pathlib import Path

import numpy as np
import torch
from classla.models.common.pretrain import PretrainedWordVocab
from classla.models.lemma.trainer import Trainer as LemmaTrainer
from classla.models.pos.trainer import Trainer as TaggerTrainer

from classla_web.annotate.official.lemmatiser import Lemmatiser
from classla_web.annotate.official.pretagging import Pretagger
from classla_web.annotate.official.tagger import Tag, Tagger
from classla_web.document import Analysis, Annotation, Tokens
from classla_web.models.running import loading


class _WordVectors:
    """classla's own loader hides why a file cannot be read."""

    def __init__(self, path: Path) -> None:
        checkpoint = torch.load(path, "cpu", weights_only=False)
        self.vocab, self.emb = PretrainedWordVocab.load_state_dict(checkpoint["vocab"]), checkpoint["emb"]


class ClasslaAnnotator:
    def __init__(self, pretrain: Path, pos: Path, lemma: Path, pretag: Pretagger, device: torch.device) -> None:
        self._pretag = pretag
        with loading(pretrain, "CLASSLA-Stanza's word vectors"):
            vectors = _WordVectors(pretrain)
        with loading(pos, "a CLASSLA-Stanza tagger"):
            tagging = TaggerTrainer({"lemma_pretag": True}, pretrain=vectors, model_file=str(pos))
            self._tagger = Tagger(tagging, vectors.vocab, device)
        with loading(lemma, "a CLASSLA-Stanza lemmatiser"):
            lemmatising = LemmaTrainer({"pos_lemma_pretag": True}, model_file=str(lemma))
            # One without a dictionary uses the tagger's lexicon, in which the first entry wins.
            lemmatising.composite_dict = lemmatising.composite_dict or {
                (entry[0], entry[1]): entry[4] for entry in reversed(tagging.dict or ())
            }
            self._lemmatiser = Lemmatiser(lemmatising, device)

    def annotate(self, tokens: Tokens) -> Annotation:
        if not tokens.forms:
            return Annotation(tokens, [], np.empty(0, np.intp))
        forms = sorted(set(tokens.forms))
        numbers = {form: number for number, form in enumerate(forms)}
        form_ids = np.fromiter(map(numbers.__getitem__, tokens.forms), np.intp, len(tokens.forms))
        tags, tag_ids = self._tagger.tag(forms, form_ids, tokens.sentence_ends)
        pretags = self._pretag(forms)
        tag_ids[np.array([pretag is not None for pretag in pretags])[form_ids]] = 0
        pairs, analysis_ids = np.unique(form_ids * len(tags) + tag_ids, return_inverse=True)

        readings: list[tuple[str, str, Tag]] = []  # a form, its lemma if the tokeniser gives one, and its tag
        for form_id, tag_id in (divmod(pair, len(tags)) for pair in pairs.tolist()):
            if pretag := pretags[form_id]:
                readings.append((forms[form_id], pretag.lemma, Tag(pretag.xpos, pretag.upos, "_")))
            else:
                readings.append((forms[form_id], "", tags[tag_id]))
        words = list(dict.fromkeys((form, tag.xpos) for form, lemma, tag in readings if not lemma))
        lemmas = dict(zip(words, self._lemmatiser.lemmas(words), strict=True))
        analyses = [Analysis(form, lemma or lemmas[form, tag.xpos], *tag) for form, lemma, tag in readings]
        return Annotation(tokens, analyses, analysis_ids)
