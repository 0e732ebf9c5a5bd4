"""The labels that a pack's networks choose among."""

from dataclasses import dataclass

from classla_web.annotate.compact.lemmatiser import tag_key
from classla_web.annotate.compact.lexicon import tag_parts
from classla_web.packs import Tag


@dataclass
class Inventory:
    tags: list[Tag]
    relations: list[str]  # root is the first; empty without trees
    entities: list[str]  # O is the first; empty without entities
    is_positional: bool  # whether each letter of XPOS has a meaning of its own

    def tag_parts(self) -> list[set[str]]:
        """What each tag shares with others."""
        if self.is_positional:
            return [{upos, xpos[:2], *tag_parts(xpos), *feats.split("|")} for xpos, upos, feats in self.tags]
        return [
            {upos, f"xpos={xpos}", *feats.split("|"), *(f"{upos} {feature}" for feature in feats.split("|"))}
            for xpos, upos, feats in self.tags
        ]

    def tag_keys(self) -> list[str]:
        return [tag_key(tag, self.is_positional) for tag in self.tags]

    def is_punctuation(self, tag: Tag) -> bool:
        return tag[1] == "PUNCT" or (self.is_positional and tag[0] in ("Z", "punct"))
