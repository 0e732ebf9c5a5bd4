"""The training texts of the identifiers of languages, varieties and lost letters."""

import json
import random
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from string import ascii_lowercase

import justext

from classla_web.clean.lost_letters import distinct_words
from classla_web.languages import LANGUAGES, OTHER_LANGUAGES
from classla_web.read.lines import lines_of
from classla_web.text.alphabets import to_cyrillic, to_latin, without_diacritics
from classla_web.train.treebanks import read_treebank

Texts = dict[str, list[str]]

_UNNAMED = ("Azerbaijani", "Chuvash", "Esperanto", "Swahili", "Tagalog", "Turkmen", "Uzbek", "Yoruba")
# Tweets and comments; none of these is non-commercial or shares sentences with a test set.
_TREEBANKS = {"sl": ("sl/janes-train", "sl/suk-train"), "hbs": ("hr/reldi-train", "sr/reldi-train")}
_CYRILLIC = ("bg", "mk", "hbs_cyr", "ru", "uk")
# Files of `text/`: more words, and everyday ones, by which to tell languages that are spelt alike.
_FURTHER = {
    "bg": ("bg.tatoeba", "bg.web-leipzig", "bg.parseme"),
    "mk": ("mk.tatoeba", "mk.web-leipzig", "mk.wikipedia-exams"),
    "sl": ("sl.tatoeba", "sl.web-leipzig", "sl.parlamint"),
    "hbs": ("hbs.tatoeba", "hr.web-leipzig", "sr.web-leipzig", "bs.web-leipzig", "sr.blog-oblac"),
}

# How people type Cyrillic in Latin letters: what all agree on, then each habit's spelling of the other letters.
_AGREED = dict(zip("абвгдезиклмнопрстуфхцјѐѝ", "abvgdeziklmnoprstufhcjei", strict=True))
_HABITS = {
    "mk": ("ж ч ш ѓ ќ џ ѕ љ њ", (
        "ž č š ǵ ḱ dž dz lj nj", "ž č š gj kj dž dz lj nj", "ž č š đ ć dž dz lj nj",
        "zh ch sh gj kj dzh dz lj nj", "z ch sh g k dj z l nj",
        "z c s g k dz dz lj nj", "z c s gj kj dz z lj nj", "z c s g k j s l n",
    )),
    "bg": ("ж ч ш щ ц ъ ь й ю я в х у", (
        "zh ch sh sht ts a y y yu ya v h u", "zh ch sh sht c u i i iu ia v h u", "j ch sh sht c a i i iu q v h u",
        "ž č š št c ă j j ju ja v h u", "ž č š št c ǎ ' j ju ja v x u", "z c s st c a j j ju ja v h u",
        "j 4 6 6t c u i i u q v h u", "j 4 6 6t c y x j iu q w h u", "j 4 6 6t c a i i u ia v x y",
    )),
}  # fmt: skip
ROMANISATIONS = {
    code: [str.maketrans(_AGREED | dict(zip(letters.split(), habit.split(), strict=True))) for habit in habits]
    for code, (letters, habits) in _HABITS.items()
}


def _rows(paths: Iterable[Path]) -> list[dict[str, str]]:
    return [json.loads(line.text) for path in sorted(paths) for line in lines_of(path)]


def web_texts(data: Path, code: str) -> list[str]:
    rows = _rows([data / "genre" / f"hplt-{code}.train.jsonl.xz"])
    spelling = to_latin if LANGUAGES[code].has_varieties else str
    return [spelling(row["text"]) for row in rows if row["flag"] in ("ok", "mt")]


def _langid_texts(data: Path) -> Texts:
    texts = defaultdict(list)
    for row in _rows((data / "langid").glob("*.train.jsonl.xz")):
        texts[row["lang"]].append(row["text"])
    return texts


def variety_texts(data: Path) -> Texts:
    texts = _langid_texts(data)
    return {code: list(map(to_latin, texts[code])) for code in ("bs", "hr", "sr")}


def _running_texts(data: Path) -> dict[str, str]:
    texts = _langid_texts(data)
    for code in ("bg", "mk", "sl", "bs", "hr", "sr"):
        texts[code] += web_texts(data, code)
    texts["hbs"] = [to_latin(text) for code in ("bs", "cnr", "hr", "sr") for text in texts.pop(code)]
    texts["en"] += [row["text"][:2000] for row in _rows([data / "genre" / "ftd-en.train.jsonl.xz"])]
    for code, names in _TREEBANKS.items():
        for name in names:
            sentences = read_treebank(data / "treebanks" / f"{name}.conllu.xz", checked=False).sentences_of_words()
            texts[code] += [" ".join(word.form for word in words) for words in sentences]
    for code, names in _FURTHER.items():
        rows = _rows(data / "text" / f"{name}.jsonl.xz" for name in names)
        texts[code] += [to_latin(row["text"]) if code == "hbs" else row["text"] for row in rows]
    running = {code: " ".join(" ".join(parts).split()) for code, parts in texts.items()}
    running["hbs_lat"] = running.pop("hbs")
    return running | {"hbs_cyr": to_cyrillic(running["hbs_lat"])}


def _imitation(stoplists: Iterable[str]) -> str:
    """Frequent words of a language, among made-up words that are spelt like them."""
    words = sorted(word for name in stoplists for word in justext.get_stoplist(name))
    following = defaultdict(list)
    for word in words:
        padded = f"  {word} "
        for place in range(2, len(padded)):
            following[padded[place - 2 : place]].append(padded[place])

    def made_up() -> str:
        word = "  "
        while len(word) < 16 and (letter := random.choice(following[word[-2:]] or " ")) != " ":
            word += letter
        return word.strip()

    frequent = random.choices(words, [1 / len(word) ** 2 for word in words], k=6000)
    return " ".join(f"{word} {max(made_up(), made_up(), key=len)}" for word in frequent)


def _snippet(text: str, length: int) -> str:
    start = text.find(" ", random.randrange(len(text) - length))
    return text[start : start + length]


def language_sampler(data: Path) -> tuple[list[str], Callable[[], tuple[str, str]]]:
    """The labels, and a function that draws a labelled snippet."""
    running = _running_texts(data)
    imitations = {code: _imitation(language.stoplists) for code, language in OTHER_LANGUAGES.items()}
    imitations["other"] = _imitation(_UNNAMED)
    south_slavic = ("bg", "mk", "sl", "hbs_lat", "hbs_cyr")
    sources = [*running.items(), *imitations.items()]
    weights = [20 if code in south_slavic else 10 if code in (*_CYRILLIC, "cs", "sk") else 5 for code in running]
    weights[list(running).index("hbs_lat")] = 35  # it has the most neighbours
    weights += [1] * len(imitations)
    sources += [(f"{code}_lat", running[code].lower()) for code in ROMANISATIONS]
    weights += [8] * len(ROMANISATIONS)

    def sample() -> tuple[str, str]:
        ((label, text),) = random.choices(sources, weights)
        length = random.choice((50, 70, 100, 150, 250))
        drawn = _snippet(text, length)
        if label in ("sl", "hbs_lat") and random.random() < 0.3:
            drawn = without_diacritics(drawn)
        if label in ("bg_lat", "mk_lat"):
            drawn = drawn.translate(random.choice(ROMANISATIONS[label[:2]]))
        if label != "en" and random.random() < 0.2:  # product names, titles and addresses
            drawn += _snippet(running["en"], random.randrange(length // (2 if label in _CYRILLIC else 3)))
        return drawn, label

    return sorted({label for label, _ in sources}), sample


def letters_sampler(data: Path) -> tuple[list[str], Callable[[], tuple[str, str]]]:
    """Text typed with or without diacritics, against text whose letters with diacritics were deleted."""
    running = _running_texts(data)
    others = [without_diacritics(running[code]) for code in ("en", "de", "it", "sq", "hu", "ro", "tr", "pl", "sk")]
    others.append(" ".join("".join(random.choices(ascii_lowercase, k=random.randint(1, 6))) for _ in range(50_000)))
    losses = [dict.fromkeys(map(ord, letters + letters.upper())) for letters in ("šž", "čćđ", "čćđšž", "čćđšž")]

    def sample() -> tuple[str, str]:
        drawn = _snippet(running[random.choice(("sl", "hbs_lat"))], random.choice((200, 400, 800)))
        if random.random() < 0.15:  # a crawl's label can pass anything for ours
            return distinct_words(_snippet(random.choice(others), len(drawn))), "whole"
        if random.random() < 0.3:
            drawn += _snippet(running[random.choice(("en", "en", "de", "it"))], random.randrange(len(drawn) // 2))
        if random.random() < 0.5 and len(lost := drawn.translate(random.choice(losses))) < len(drawn) - 1:
            return distinct_words(lost), "lost"
        return distinct_words(without_diacritics(drawn) if random.random() < 0.6 else drawn), "whole"

    return ["lost", "whole"], sample
