"""The tags, features and relations of Universal Dependencies, and the corpus's own names, in words."""

from classla_web.document import NO_VALUE
from classla_web.index.relations import COORDINATION, OF, WITH_PREPOSITION
from classla_web.report.tree import MEANINGS
from classla_web.search.triples import UNIVERSAL_TAGS


def _pairs(listed: str) -> dict[str, str]:
    return {name: words for name, _, words in (each.strip().partition(" ") for each in listed.split(","))}


PARTS_OF_SPEECH = {
    tag: MEANINGS[tag] for tag in dict.fromkeys(["NOUN", "VERB", "ADJ", "ADV", "PROPN", *UNIVERSAL_TAGS])
}
# Subtypes, and shorter names for those that would not read well before "of".
_RELATIONS = MEANINGS | _pairs(
    """acl:relcl relative clause, advmod:emph emphasiser, aux:pass passive auxiliary, case preposition,
    compound compound part, expl expletive, fixed fixed part, flat name part, goeswith word part, nmod:poss possessor,
    nmod:tmod time expression, nsubj subject, nsubj:pass passive subject, obl:agent agent, obl:arg oblique argument,
    obl:lmod place expression, obl:mod adjunct, obl:npmod nominal adjunct, obl:tmod time expression"""
)
_FEATURES = {
    "Animacy": "Anim animate, Inan inanimate, Hum human, Nhum non-human",
    "Aspect": "Imp imperfective, Perf perfective, Prog progressive",
    "Case": """Nom nominative, Gen genitive, Dat dative, Acc accusative, Voc vocative, Loc locative,
        Ins instrumental, Abl ablative, Par partitive""",
    "Definite": "Def definite, Ind indefinite",
    "Degree": "Pos positive, Cmp comparative, Sup superlative",
    "Gender": "Masc masculine, Fem feminine, Neut neuter, Com common gender",
    "Mood": "Ind indicative, Imp imperative, Cnd conditional, Sub subjunctive",
    "Number": "Sing singular, Plur plural, Dual dual, Ptan plural only, Count count form, Coll collective",
    "NumForm": "Digit in digits, Roman in Roman numerals, Word in letters",
    "NumType": "Card cardinal, Ord ordinal, Mult multiplicative, Sets collective, Frac fraction",
    "Person": "1 first person, 2 second person, 3 third person",
    "Polarity": "Pos affirmative, Neg negative",
    "PronType": """Prs personal, Dem demonstrative, Int interrogative, Rel relative, Ind indefinite, Neg negative,
        Tot total, Art article, Rcp reciprocal""",
    "Tense": "Pres present, Past past, Fut future, Imp imperfect, Pqp pluperfect",
    "Variant": "Short short form, Bound bound form",
    "VerbForm": "Fin finite, Inf infinitive, Part participle, Conv converb, Sup supine, Ger gerund, Vnoun verbal noun",
    "Voice": "Act active, Pass passive, Mid middle",
    "Abbr": "Yes abbreviation",
    "Foreign": "Yes foreign",
    "Poss": "Yes possessive",
    "Reflex": "Yes reflexive",
}
_VALUES = {feature: _pairs(values) for feature, values in _FEATURES.items()}
_NAMES = _pairs("lc word form, word exact form, upos part of speech, feats features, deprel relation, url URL")


def name(column_or_attribute: str) -> str:
    return _NAMES.get(column_or_attribute, column_or_attribute.replace("_", " "))


def features(feats: str) -> str:
    """One that is not known here stays as it is."""
    described = []
    for pair in feats.split("|") if feats != NO_VALUE else ():
        feature, _, values = pair.partition("=")
        words = [_VALUES.get(feature.removesuffix("[psor]"), {}).get(value, "") for value in values.split(",")]
        described.append(" or ".join(words) + " possessor" * feature.endswith("[psor]") if all(words) else pair)
    return ", ".join(described)


def relation(deprel: str) -> str:
    return _RELATIONS.get(deprel) or _RELATIONS.get(deprel.partition(":")[0], deprel)


def sketch_heading(sketch_relation: str) -> tuple[str, str]:
    """The words before and after the headword."""
    deprel = sketch_relation.removesuffix(OF)
    is_dependent, (plain, _, preposition) = deprel != sketch_relation, deprel.partition(":")
    if deprel == COORDINATION:
        return "", "and/or …"
    if plain in WITH_PREPOSITION and preposition and deprel not in _RELATIONS:
        governor = "noun" if plain == "nmod" else "verb"
        return (f"{governor} + {preposition} +", "") if is_dependent else ("", f"+ {preposition} + noun")
    if deprel == "nmod":
        return ("noun +", "") if is_dependent else ("", "+ noun")
    words = relation(deprel)
    if is_dependent:
        return "", f"as {words} of …"
    return f"{words[:-1] + 'ie' if words.endswith('y') else words}s {'with' if plain == 'case' else 'of'}", ""
