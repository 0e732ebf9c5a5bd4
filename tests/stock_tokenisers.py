"""Our tokens and the stock tokenisers', in one shape: per paragraph, per sentence, (form, glued) pairs."""

from itertools import pairwise

import obeliks
from reldi_tokeniser.tokeniser import ReldiTokeniser


def ours(tokeniser, paragraphs):
    tokens = tokeniser.tokenise(paragraphs)
    pairs = list(zip(tokens.forms, tokens.glued.tolist(), strict=True))
    sentences = [pairs[start:end] for start, end in pairwise([0, *tokens.sentence_ends])]
    return [sentences[start:end] for start, end in pairwise([0, *tokens.paragraph_ends])]


def stock(rules, paragraphs, nonstandard=False):
    if rules == "sl" and not nonstandard:
        found = obeliks.run("\n".join(paragraphs), object_output=True)
    else:
        tokeniser = ReldiTokeniser(rules, conllu=True, nonstandard=nonstandard)
        found = tokeniser.run([f"{paragraph}\n" for paragraph in paragraphs], mode="object")
    return [
        [
            [(token["text"], token["misc"] == "SpaceAfter=No") for token in sentence["sentence"]]
            for sentence in paragraph
            if sentence["sentence"]
        ]
        for paragraph in found
    ]


def rejoined(paragraph):
    return "".join(form + ("" if glued else " ") for sentence in paragraph for form, glued in sentence).strip()
