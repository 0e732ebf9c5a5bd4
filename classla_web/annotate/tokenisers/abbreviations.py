"""Full stops that end no sentence: those of common abbreviations, and of an ordinal before a name."""

import re
from typing import NamedTuple

from classla_web.languages import Language
from classla_web.text.alphabets import to_cyrillic, to_latin


class _Lists(NamedTuple):
    """An abbreviation that is also a word, and likelier so at the end of a sentence, is in none of them."""

    titles: str  # come before a name, and may have a capital
    leading: str  # come before a word too, but with a capital they are names or words: rus., Rus
    trailing: str  # may end a sentence, though not before a number


_SERBO_CROATIAN = _Lists(
    """akad arh arhim bl blaž bul dipl doc dr ep gen gosp ing inž kard mons mr msgr
    nadb npr preč prep prim prof protoj ppuk sv svešt tj tkz tkzv tzv ul upor usp vlč""",
    """alb amer angl arap austr bug češ eng engl fr fran franc germ grč hebr hol hrv ital jap jevr kin kor lat
    mađ nem nizoz njem norv odn perz polj port rođ rum rus skr slov srp starogrč stgrč stsl šp špan španj šved tal
    tur ukr izg ćir pribl prev ured uklj vanr izv zam""",
    "br čl din god gl izd knj mil min mj mlrd mob pogl sek sl st str tab tač tel toč",
)
_LISTS = {
    "bg": _Lists(
        """акад арх архим ас бул вж ген гр доц еп ефр инж кап лейт митр напр пл подп преп прот проф реж св свещ
        серж ул хонор адв ез яз""",
        """англ араб бълг гръц исп итал кит лат нем порт рум рус сръб старогр тур унг укр фр хърв яп вкл дн зам изп изв
        прибл респ съкр""",
        "ал ап бл бр вх год дка дол др ет изд кв куб лв мин млн млрд рег сек стр табл тел фиг хил чл",
    ),
    "mk": _Lists(
        "акад арх архим бул вонр ген дипл доц еп инж кап митр преп прим проф св свешт ул адв",
        """алб анг англ арап буг гер герм грч евр итал јап кин лат мак порт рус скр срп старогрч тур укр унг фр хрв шп
        шпан вкл зам напр нпр одн прибл поч тн""",
        "бр изд кн лок мин млн млрд мкд сек ст стр таб тел чл илј",
    ),
    "sl": _Lists(
        "akad arh asist bl dipl doc dr gdč gen gosp inž kard mag mons msgr npr oz prim prof sv tj ul univ",
        "ang angl arab češ fr gl grš hebr hrv it ital jap lat madž nem pribl roj rus slov srb šp tur vklj",
        "čl mio mlrd odst str št tab tel tč",
    ),
}

_ORDINAL = re.compile(r"(?:[1-9]\d{0,2}|[IVXL]{1,6})\.")
_PREPOSITIONS = re.compile("iz|k|na|nakon|ob?|povodom|pred?|prije|pri|tijekom|tokom|u|uoči|vo?|za")
_SECTIONS = re.compile(r"čl\.|st\.|član(?:ak|k?(?:a|u|om))?|stav(?:ak|k?(?:a|u|om))?")
_ACTS = re.compile("Zakon|Ustav|Pravilnik|Statut|Odluk|Uredb|Ugovor|Poslovnik|Konvencij|Direktiv")
# How the names of numbered events and institutions begin.
_NUMBERED = re.compile(
    "Festival|Sajam|Sajm|Sejem|Sejm|Kongres|Konferenc|Simpozij|Sabor|Smotr|Susret|Srečanj|Salon|Bijenal|Bienal|Memorijal"
    "|Gimnazij|Osnovn|Brigad|Lig[aeiou]|Me(?:đu|ѓu|d)narod|S[vj]+etsk|Svetovn|E[uv]ropsk|Balkansk|Olimpij|Dan[ie]$|Dnev"
)


def abbreviations_of(language: Language) -> tuple[frozenset[str], frozenset[str]]:
    """With their full stops: those that end no sentence, and all of them."""
    lists = _SERBO_CROATIAN if language.is_serbo_croatian else _LISTS[language.code]
    if language.is_serbo_croatian:
        lists = _Lists(*(f"{words} {to_cyrillic(words)}" for words in lists))
    never_final = f"{lists.titles} {lists.titles.title()} {lists.leading}"
    trailing = f"{lists.trailing} {lists.trailing.title()}"
    never, others = (frozenset(word + "." for word in words.split()) for words in (never_final, trailing))
    return never, never | others


def is_ordinal_before_name(before: list[str], number: str, following: str) -> bool:
    """`before` has up to two tokens, and none at the start of a sentence. A number can end one too: od 1 do 5."""
    if not _ORDINAL.fullmatch(number) or not following[0].isupper():
        return False
    if not before:
        return True
    previous, name = to_latin(before[-1]), to_latin(following)
    is_acronym = len(name) > 1 and name[:2].isupper()
    if _SECTIONS.fullmatch(previous.lower()):
        return is_acronym or _ACTS.match(name) is not None
    if _PREPOSITIONS.fullmatch(previous.lower()) and not before[0][0].isdigit():
        return is_acronym or len(name) > 4 or _NUMBERED.match(name) is not None
    return (previous.islower() and is_acronym) or (not previous[-1].isdigit() and _NUMBERED.match(name) is not None)
