"""What packs are trained on, and how. A recipe is a TOML file, or is made from the arguments of `train`."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from classla_web.errors import ClasslaWebError

TAGS, TREES, ENTITIES = "tags", "trees", "entities"
BUNDLED_RECIPE = Path(__file__).parent / "bundled" / "recipe.toml"
MOST_STYLES = MOST_GUIDELINES = 16

Count = Annotated[int, msgspec.Meta(gt=0)]
Amount = Annotated[float, msgspec.Meta(gt=0)]


class Source(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    path: str
    layers: tuple[Literal["tags", "trees", "entities"], ...] = ("tags", "trees", "entities")  # where it has them
    language: str = ""  # its variety, if the pack has several
    weight: Amount = 1  # how often a sentence is seen in one epoch
    style: str = ""  # a set under other guidelines teaches the teacher the language, but not its conventions
    held_out: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0  # the share at its end that is development data
    is_free: bool = True  # its terms allow commercial use


class RawText(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    path: str  # may have wildcards
    language: str = ""
    weight: Amount = 1
    labelled: str = ""  # only the texts that have this language label
    is_cyrillic: bool | None = None  # only the paragraphs that are, or are not


class Respelling(NamedTuple):
    """A colloquial spelling. The first two are regular expressions."""

    xpos: str
    old: str
    new: str


class Sizes(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    features: Count = 150_000  # rows of the embedding table
    word: Count = 256  # the hidden layer that reads a word's features
    memory: Count = 64  # of the tagger's LSTM, in each direction
    depth: Count = 1  # its layers
    parser_memory: Count = 112
    parser_depth: Annotated[int, msgspec.Meta(gt=0, le=3)] = 3  # the sum of more states would pass the 8-bit range


class PackRecipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    sources: tuple[Source, ...]
    name: str = ""
    licence: str = ""
    free_licence: str = ""  # its terms without the sources that are not free, if it can be trained so
    texts: tuple[RawText, ...] = ()
    foreign: tuple[RawText, ...] = ()  # in other languages: it teaches the bundled packs' tag for foreign words
    colloquial: tuple[Respelling, ...] = ()
    tests: tuple[str, ...] = ()  # sentences that overlap these files, or the development data, are left out
    lexicons: dict[str, tuple[str, ...]] = {}  # by file, the tables that it is compiled from
    sizes: Sizes = Sizes()
    epochs: Amount | None = None
    guidelines: Annotated[int, msgspec.Meta(ge=0, lt=MOST_GUIDELINES - 1)] = 0  # packs with one number share them
    encoded_tokens: Count = 1_000_000  # the most raw text that a frozen encoder reads


class TeacherPlan(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An LSTM over the frozen encoder. Teachers of the same layer and pack form an ensemble."""

    packs: tuple[str, ...] = ()  # all, if none is named
    layers: tuple[Literal["tag", "head", "relation", "entity"], ...] = ("tag", "head", "relation", "entity")
    depth: Count = 3
    epochs: Amount | None = None


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    packs: dict[str, PackRecipe]  # by language code
    teachers: dict[str, TeacherPlan] = msgspec.field(default_factory=lambda: {"teacher": TeacherPlan()})
    fine_tune: bool | None = None  # the encoder, instead of those teachers. By default, if there is a GPU
    bundled: bool = False  # keeps the bundled packs' tokenisers, spellings and tagsets, and corrects their treebanks
    # The labels of all packs, if not those that the data has. Subtypes that are not listed are dropped.
    relations: tuple[str, ...] = ()
    entity_types: tuple[str, ...] = ()
    renamed_entities: dict[str, str] = {}

    @property
    def styles(self) -> list[str]:
        return list(dict.fromkeys(["", *(source.style for pack in self.packs.values() for source in pack.sources)]))

    def only_free(self) -> "Recipe":
        """With only the packs and treebanks that may be used commercially, for the teachers too."""
        packs = {
            code: replace(pack, licence=pack.free_licence, sources=tuple(each for each in pack.sources if each.is_free))
            for code, pack in self.packs.items()
            if pack.free_licence
        }
        teachers = {
            name: replace(plan, packs=kept)
            for name, plan in self.teachers.items()
            if (kept := tuple(code for code in plan.packs or self.packs if code in packs))
        }
        return replace(self, packs=packs, teachers=teachers)


def read_recipe(path: Path) -> Recipe:
    try:
        recipe = msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), Recipe)
    except OSError as error:
        raise ClasslaWebError(f"{path}: {error.strerror}. Name a recipe file, or `bundled`.") from error
    except (ValueError, msgspec.ValidationError) as error:
        raise ClasslaWebError(f"{path}: {error}. docs/training.md lists the keys of a recipe.") from error
    if unknown := {code for plan in recipe.teachers.values() for code in plan.packs} - {*recipe.packs}:
        raise ClasslaWebError(f"{path}: a teacher names {min(unknown)}. Add [packs.{min(unknown)}], or remove it.")
    if len(recipe.styles) > MOST_STYLES:
        raise ClasslaWebError(f"{path}: the sources have over {MOST_STYLES - 1} styles. Merge some.")
    if not recipe.bundled and any(pack.lexicons for pack in recipe.packs.values()):
        raise ClasslaWebError(f"{path}: only the bundled packs, whose XPOS is positional, take lexicons. Remove them.")
    return recipe
