"""Scores a new pack on its development data, and writes its model card."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from classla_web.annotate.compact.annotator import CompactAnnotator
from classla_web.annotate.tokenisers import compact_tokeniser
from classla_web.document import NAME, TYPE, Annotation, Spans
from classla_web.nlp.conll18 import conll18_scores, raw_paragraphs
from classla_web.packs import Pack

CARD = "README.md"
UNKNOWN_LICENCE = "unknown"
_CREATIVE_COMMONS = re.compile(
    r"(?:creativecommons\.org/licenses/|\bCC[ -])(by(?:-nc)?(?:-sa|-nd)?)[ /-](\d\.\d)", re.IGNORECASE
)


def licence_beside(treebanks: Iterable[Path]) -> str:
    """The Creative Commons licences that the README or LICENSE of a UD repository names, if each has one."""
    found = set()
    for folder in {path.parent for path in treebanks}:
        notes = (path for name in ("README", "LICENSE") for path in sorted(folder.glob(f"{name}*")) if path.is_file())
        for note in notes:
            lines = note.read_text("utf-8", "replace").splitlines()
            stated = [line for line in lines if note.stem == "LICENSE" or line.startswith("License:")]
            if terms := _CREATIVE_COMMONS.search("\n".join(stated)):
                found.add(f"CC-{terms[1].upper()}-{terms[2]}")
                break
        else:
            return UNKNOWN_LICENCE
    return " AND ".join(sorted(found))


def span_f1(ours: Spans, theirs: Spans, renamed: Mapping[str, str] | None = None) -> float:
    def distinct(spans: Spans) -> set[tuple[int, int, str]]:
        types = ((renamed or {}).get(kind.upper(), kind.upper()) for kind in spans.attributes[TYPE])
        return set(zip(spans.starts.tolist(), spans.ends.tolist(), types, strict=True))

    return 2 * len(distinct(ours) & distinct(theirs)) / max(len(ours.starts) + len(theirs.starts), 1)


def dev_scores(pack: Pack, gold: Annotation) -> dict[str, float]:
    """In per cent."""
    annotator = CompactAnnotator(pack, pack.layers)
    scores = conll18_scores(gold, annotator.annotate(compact_tokeniser(pack).tokenise(raw_paragraphs(gold))))
    if not pack.lemmas:
        scores = {name: value for name, value in scores.items() if name not in ("Lemmas", "BLEX")}
    if NAME in gold.spans and NAME in (spans := annotator.annotate(gold.tokens).spans):
        scores["Entities"] = span_f1(spans[NAME], gold.spans[NAME], pack.conventions.entity_types)
    return {name: round(100 * value, 2) for name, value in scores.items()}


def card(pack: Pack, scores: Mapping[str, Mapping[str, float]], facts: Mapping[str, str]) -> str:
    """`scores` are by development set."""
    code, names = pack.language.code, list(dict.fromkeys(name for each in scores.values() for name in each))
    rows = [
        ["Development data", *names],
        ["---"] * (1 + len(names)),
        *([file, *(f"{each[name]:.2f}" if name in each else "" for name in names)] for file, each in scores.items()),
    ]
    licence = f"The pack is derived from its training data, whose licence is **{pack.licence}**."
    if pack.licence == UNKNOWN_LICENCE:
        licence = "The licence of the training data was not given. Find it out before you share this pack."
    parts = [
        f"# {pack.language.name} pack for classla-web",
        f"```sh\nclassla-web build CRAWL --lang {code} --models THIS_FOLDER -o CORPUS\n```",
        f"## Licence\n\n{licence}",
        "## Scores\n\nF1 in per cent from raw text, by the CoNLL 2018 metrics. Entities are scored on gold tokens.",
        "\n".join(f"| {' | '.join(row)} |" for row in rows),
        "## Training",
        "\n".join(f"- **{name}:** {value}" for name, value in facts.items()),
    ]
    return "\n\n".join(parts) + "\n"
