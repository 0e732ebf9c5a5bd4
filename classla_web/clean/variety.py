"""The script of a Bosnian, Croatian, Montenegrin or Serbian text, and which standard it most likely follows."""

from collections.abc import Sequence

from classla_web.clean.identifier import JUDGED_PREFIX_CHARS, Identifier
from classla_web.document import Document
from classla_web.models.lock import bundled_file
from classla_web.text.alphabets import script_of, to_latin

VARIETIES_FILE = "varieties.npz"
SURE = 0.8
UNSURE = "none"


class VarietyLabeller:
    def __init__(self) -> None:
        self._identifier = Identifier(bundled_file(VARIETIES_FILE))

    def label(self, documents: Sequence[Document]) -> None:
        texts = [document.text for document in documents]
        probabilities, _ = self._identifier.probabilities([to_latin(text[:JUDGED_PREFIX_CHARS]) for text in texts])
        for document, text, chances in zip(documents, texts, probabilities, strict=True):
            variety = self._identifier.labels[chances.argmax()] if chances.max() >= SURE else UNSURE
            document.attributes.update(script=script_of(text), variety=variety)
