"""What each compact tagger is trained on. Paths are under `treebanks/` and `lexicons/`, without their suffixes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    language: str
    # By the language whose lemmas they teach. All of them teach the tags.
    train: dict[str, tuple[str, ...]]
    dev: tuple[str, ...]
    lexicons: tuple[str, ...]
    epochs: int
    licence: str
    lexicon_licence: str
    # The treebanks that follow older or other guidelines. They teach the language, but not their conventions.
    unlike: tuple[str, ...] = ()
    teacher_epochs: int = 0  # if any, a teacher first labels more text for the tagger to learn from


RECIPES = {
    "bg": Recipe(
        "bg",
        {"bg": ("bg/btb-train",)},
        ("bg/btb-dev",),
        ("bg-apertium", "bg-bgoffice"),
        epochs=10,
        licence="CC-BY-NC-SA-3.0",
        lexicon_licence="GPL-3.0 and GPL-2.0",
    ),
    "mk": Recipe(
        "mk",
        {"mk": ("mk/setimes-train", "mk/mte1984-train")},
        ("mk/setimes-dev",),
        ("mk",),
        epochs=14,
        unlike=("mk/mte1984-train",),
        licence="CC-BY-NC-SA-4.0",
        lexicon_licence="GPL-3.0, with ODbL and CC BY-SA sources",
    ),
    "sl": Recipe(
        "sl",
        {"sl": ("sl/ssj500k-train", "sl/suk-train", "sl/janes-train", "sl/sst-train")},
        ("sl/ssj-dev", "sl/janes-dev"),
        ("sl",),
        epochs=10,
        licence="CC-BY-NC-SA-4.0",
        lexicon_licence="GPL or LGPL, with Apache-2.0, ODbL and CC BY-SA sources",
    ),
    "hbs": Recipe(
        "hr",
        {
            "hr": (
                "hr/hr500k-train",
                "hr/sethr-train",
                "hr/sethrwebnews-train",
                "hr/reldi-train",
                "sr/comtextije-train",
            ),
            "sr": ("sr/set-train", "sr/comtext-train", "sr/reldi-train"),
        },
        ("hr/set-dev", "sr/set-dev", "hr/reldi-dev", "sr/reldi-dev"),
        ("hr", "sr"),
        epochs=9,
        teacher_epochs=7,
        unlike=("hr/sethr-train", "hr/sethrwebnews-train", "sr/comtext-train", "sr/comtextije-train"),
        licence="CC-BY-NC-SA-4.0",
        lexicon_licence="CC BY-SA, with Apache-2.0 and ODbL sources",
    ),
}
