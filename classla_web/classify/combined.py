"""Genre from one classifier and topic from another."""

from collections.abc import Mapping, Sequence

from classla_web.classify import Classifier, Predictions


class CombinedClassifier:
    def __init__(self, by_attribute: Mapping[str, Classifier]) -> None:
        self._by_attribute = by_attribute
        self.mix_below: Mapping[str, float] = {
            name: part.mix_below[name] for name, part in by_attribute.items() if name in part.mix_below
        }

    def predict(self, texts: Sequence[str]) -> dict[str, Predictions]:
        by_part = {part: part.predict(texts) for part in set(self._by_attribute.values())}
        return {name: by_part[part][name] for name, part in self._by_attribute.items()}
