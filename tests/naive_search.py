"""Random CQL queries, each with a slow and plain matcher of its own."""

import re
import unicodedata
from functools import cache

from random_corpora import WORDS

EXPRESSIONS = {
    "word": [*WORDS, "a.*", "[ab]+", "(?i)AB", ".*dva", r"\w+", "a|&", ".*t|čž|A.*", "a|b.?"],
    "lemma": ["a", "b", "ab", "&", ".", "dug.*", ".*b", ".*n"],
    "lc": ["ab", "AB", "a"],
    "upos": ["NOUN", "VERB", "N.*"],
    "deprel": ["obj", "nmod.*", "case|conj"],
    "feats": ["Case=Nom", "Case=.*", "_", ".*Nom.*Sing"],
}


def plain(text):
    return "".join(each for each in unicodedata.normalize("NFD", text) if not unicodedata.combining(each))


COMPARISONS = {
    'word=="a"': lambda token: token["word"] == "a",
    'word!=="."': lambda token: True,
    'word="cz"%d': lambda token: plain(token["word"]) == "cz",
    'word="DUGACKA.*"%cd': lambda token: token["word"].startswith("dug"),
    'lemma>="b"': lambda token: token["lemma"] >= "b",
}


def random_condition(chance, depth, tokens):
    """Its text, and a function of a token."""
    kind = chance.choice(["=", "=", "!", "&", "|", "head", "child"] if depth else ["="])
    if kind == "=":
        if chance.random() < 0.15:
            return chance.choice(list(COMPARISONS.items()))
        name = chance.choice(list(EXPRESSIONS))
        expression, sign = chance.choice(EXPRESSIONS[name]), chance.choice(["=", "=", "=", "!="])

        def test(token):
            values = [token[name], *token[name].split("|")]
            return any(re.fullmatch(expression, value, re.I * (name == "lc")) for value in values) == (sign == "=")

        return f'{name}{sign}"{expression}"', test
    (first, one), (second, other) = (random_condition(chance, depth - 1, tokens) for _ in range(2))
    if kind == "!":
        return f"!({first})", lambda token: not one(token)
    if kind == "head":
        return f"head({first})", lambda token: token["head"] is not None and one(tokens[token["head"]])
    if kind == "child":
        return f"child({first})", lambda token: any(one(each) for each in tokens if each["head"] == token["at"])
    return f"({first} {kind} {second})", lambda token: (all if kind == "&" else any)([one(token), other(token)])


def random_token(chance, tokens, may_be_bare=True):
    (first, one), (second, other) = (random_condition(chance, chance.randrange(3), tokens) for _ in range(2))
    word, least = chance.choice(["a", "ab", "čž"]), chance.randint(-3, 1)
    most = least + chance.choice([0, 1, 3, 14])

    def meets(token):
        return one(token) and any(other(each) for each in tokens if least <= each["at"] - token["at"] <= most)

    options = [
        *[(f"[{first}]", one)] * 6,
        *[("[]", bool)] * 2,
        *[(f"({word})", lambda token: word in (token["lc"], token["lemma"].lower()))] * may_be_bare,
        (f"(meet [{first}] [{second}] {least} {most})", meets),
        (f"(meet [{first}] [{second}] s)", lambda t: one(t) and any(other(e) for e in tokens if e["s"] == t["s"])),
        (f"(union [{first}] [{second}])", lambda token: one(token) or other(token)),
    ]
    return chance.choice(options)


REGIONS = {
    "<s/>": ("s", bool),
    "<p/>": ("p", bool),
    "<name/>": ("name", bool),
    '<name type="PER"/>': ("name", lambda token: token["type"] == "PER"),
    '<text genre="N.*"/>': ("id", lambda token: token["genre"] == "News"),
    '<text year>="2020"/>': ("id", lambda token: token["year"] >= "2020"),
}


def spans_of(region, tokens):
    (key, test), spans = REGIONS[region], {}
    for token in tokens:
        if token[key] is not None and test(token):
            spans.setdefault(token[key], []).append(token["at"])
    return {each[0]: each[-1] + 1 for each in spans.values()}


def random_pattern(chance, depth, tokens):
    """Its text, and a function from a start to every end."""
    kinds = ["token", "series", "series", "series", "choice", "repeat", "repeat", "tag", "region", "operator"]
    kind = chance.choice(kinds if depth else ["token"])
    if kind == "token":
        text, test = random_token(chance, tokens)
        return text, cache(lambda at: {at + 1} if at < len(tokens) and test(tokens[at]) else set())
    if kind == "region":
        spans = spans_of(region := chance.choice(list(REGIONS)), tokens)
        return region, lambda at: {spans[at]} if at in spans else set()
    (first, one), (second, other) = (random_pattern(chance, depth - 1, tokens) for _ in range(2))
    if kind == "series":
        return f"{first} {second}", cache(lambda at: {end for mid in one(at) for end in other(mid)})
    if kind == "choice":
        return f"({first} | {second})", lambda at: one(at) | other(at)
    if kind == "operator":
        operator = chance.choice(["within", "!within", "containing", "!containing"])
        return f"({first} {operator} ({second}))", related(one, operator, other, tokens)
    if kind == "tag":
        return tagged(chance, first, one, tokens)
    sign, least, most = chance.choice(
        [("?", 0, 1), ("{2}", 2, 2), ("{0,3}", 0, 3), ("{1,2}", 1, 2)] + [("*", 0, 100), ("+", 1, 100)] * (depth == 1)
    )

    def repeated(at):
        reached, ends = {at}, {at} if least == 0 else set()
        for count in range(1, most + 1):
            reached = {end for mid in reached for end in one(mid)}
            ends |= reached if count >= least else set()
        return ends

    return f"({first}){sign}", cache(repeated)


def tagged(chance, text, ends_from, tokens):
    """In parentheses, so that a tag pairs only with its own."""
    sentences, names = spans_of("<s/>", tokens), spans_of("<name/>", tokens)
    options = {
        f"({text} <s>)": lambda at: ends_from(at) & sentences.keys(),
        f"(<s> {text})": lambda at: ends_from(at) if at in sentences else set(),
        f"({text} </s>)": lambda at: ends_from(at) & set(sentences.values()),
        f"(<s> {text} </s>)": lambda at: ends_from(at) & {sentences.get(at)},
        f"(<name> {text} </name>)": lambda at: ends_from(at) & {names.get(at)},
    }
    return chance.choice(list(options.items()))


def related(ends_from, operator, others_from, tokens):
    others = [(start, end) for start in range(len(tokens)) for end in others_from(start)]

    def fits(start, end):
        if operator.endswith("within"):
            return any(first <= start and end <= last for first, last in others)
        return any(start <= first and last <= end for first, last in others)

    return cache(lambda at: {end for end in ends_from(at) if fits(at, end) != operator.startswith("!")})


def labelled(chance, tokens):
    """Two tokens around a gap, whose columns must agree or differ."""
    (first, one), (second, other) = (random_token(chance, tokens, may_be_bare=False) for _ in range(2))
    names, sign = chance.choices(["lemma", "word"], k=2), chance.choice(["=", "!="])

    def ends_from(at):
        pairs = ((tokens[at], each) for each in tokens[at + 1 : at + 4])
        return {b["at"] + 1 for a, b in pairs if one(a) and other(b) and (a[names[0]] == b[names[1]]) == (sign == "=")}

    return f"1:{first} []{{0,2}} 2:{second} & 1.{names[0]}{sign}2.{names[1]}", ends_from


def random_query(chance, tokens):
    """Its text, and the start and end of each hit: the shortest from each start, unless an earlier one holds it."""
    is_labelled = chance.random() < 0.1
    text, ends_from = labelled(chance, tokens) if is_labelled else random_pattern(chance, chance.randrange(4), tokens)
    if chance.random() < 0.4:
        spans = spans_of(region := chance.choice(list(REGIONS)), tokens)
        ends_from = related(ends_from, "within", lambda at: {spans[at]} if at in spans else set(), tokens)
        text += f" within {region}"
    shortest = [(start, min(ends)) for start in range(len(tokens)) if (ends := ends_from(start))]
    return text, [(start, end) for start, end in shortest if not any(s < start and e >= end for s, e in shortest)]
