"""The nouns that have no singular, and so are cited in the plural, though treebanks and lexicons often invent one.

Counts cannot tell them from nouns that are merely rare in the singular, so they are listed. A noun is left out if
its would-be singular is another word of its gender, as with novine and novina.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import compress

from classla_web.annotate.compact.lemmatiser import Lemmatiser, Readings, word_class
from classla_web.train.lemmas import Reading

_SERBO_CROATIAN = """
    bermude bisage dimije financije finansije gaće gaćice grablje gusle hlače hlačice hulahopke jaslice
    kliješta klešta kolica leđa ljestve lestve makaze merdevine naočale naočare nedra njedra
    orgulje ospice pantalone pluća prsa ralje rašlje sanjke saonice škare škarice tajice toplice traperice
    usta zadušnice zaruke
    Alpe Alpi Ande Andi Antili Apenini Azori Bahami Baleari Bermudi Brijuni Brioni Dardaneli Dinaridi Dolomiti Emirati
    Filipini Foklandi Havaji Kanari Karibi Karpati Maldivi Mleci Pireneji Pirineji Sejšeli Tatre Termopili
    Berane Delnice Konavle Križevci Laktaši Plitvice Pljevlja Prokletije Sesvete Vinkovci Vodice
"""
_LISTED = {
    "bg": """
        въглища гащи дисаги дънки клещи кълчища нощви очила плещи разноски финанси щипци
        Алпи Анди Апенини Бахами Бермуди Дарданели Кариби Карпати Малдиви Пиренеи Родопи Сейшели Татри Филипини Хаваи
        Хималаи
    """,
    "hr": _SERBO_CROATIAN,
    "mk": """
        гаќи гаќички дисаги клешти наочари ножици ножички очила панталони плеќи сипаници финансии
        Алпи Анди Апенини Бахами Бермуди Дарданели Емирати Кариби Карпати Малдиви Пиринеи Родопи Сејшели Филипини Хаваи
        Хималаи
    """,
    "sl": """
        binkošti citre finance gosli grablje hlače hlačke jaslice jetra kavbojke klešče možgani nebesa
        očala orgle ošpice pljuča počitnice sanke saje spodnjice škarje škarjice toplice usta vilice
        Abitanti Alpe Andi Antili Apenini Azori Bahami Baleari Benetke Bermudi Brežice Brioni Dolomiti Domžale
        Emirati Filipini Firence Havaji Helsinki Jesenice Karavanke Karibi Karpati Maldivi Medvode Pireneji Radenci
        Sejšeli Tatre Trbovlje
    """,
    "sr": _SERBO_CROATIAN,
}
# By a plural's last letter, its genders; and what follows the gender in the tag of an indefinite nominative plural.
_GENDERS = {"i": "mf", "e": "f", "a": "n", "и": "mf", "а": "n"}
_NOMINATIVE = {"bg": "pi", "mk": "pnn"}
_LOCATIVE_ENDING = re.compile("(?:ih|ah|ima|ama)$")
_PLACE_SHARE = 0.3


def plural_lemmas(
    language: str, lemmas: dict[Reading, str], uses: Counter[Reading], guesser: Lemmatiser
) -> dict[Reading, str]:
    """By an invented singular and its class: the plural."""
    readings = [
        (word.lower(), f"N{'p' if word.istitle() else 'c'}{gender}{_NOMINATIVE.get(language, 'pn')}")
        for word in _LISTED.get(language, "").split()
        for gender in _GENDERS[word[-1]]
    ]
    found = dict(_places(uses, lemmas, guesser))
    if readings:
        guesses = guesser.in_lower_case(Readings(*zip(*readings, strict=True))).lemmas
        for (word, xpos), guess in zip(readings, guesses, strict=True):
            for singular in (guess, lemmas.get((word, xpos), guess)):
                found[singular, word_class(xpos)] = word
    return {key: plural for key, plural in found.items() if key[0] != plural}


def _places(uses: Counter[Reading], lemmas: dict[Reading, str], guesser: Lemmatiser) -> Iterator[tuple[Reading, str]]:
    """A name that is never singular and often in the locative is that of a place, not of a people."""
    names = [(form, xpos) for form, xpos in uses if xpos[:2] == "Np" and form.isalpha()]
    if not names:
        return
    guesses, levels = guesser.in_lower_case(Readings(*zip(*names, strict=True)))
    paradigms: dict[Reading, list[Reading]] = defaultdict(list)
    for (form, xpos), guess in zip(names, guesses, strict=True):
        paradigms[lemmas.get((form, xpos), guess), word_class(xpos)].append((form, xpos))
    known = {form for form, _ in uses} | set(compress(guesses, levels))
    for key, readings in paradigms.items():
        locatives = Counter({form: uses[form, xpos] for form, xpos in readings if xpos[3:5] == "pl"})
        is_place = locatives.total() > _PLACE_SHARE * sum(uses[each] for each in readings)
        if is_place and key[0] not in known and all(xpos[3:4] == "p" for _, xpos in readings):
            stem, changes = _LOCATIVE_ENDING.subn("", locatives.most_common(1)[0][0])
            if changes and len(stem) > 2:
                yield key, stem + {"m": "i", "f": "e"}.get(key[1][2:], "a")
