"""Random CQL queries, each with a slow and plain matcher of its own."""

import re

WORDS = ["a", "b", "Ab", "ab", "&", "<s>", "čž", "dugačka-riječ-jedan", "dugačka-riječ-dva"]
FEATURES = ["_", "Case=Nom", "Case=Nom|Number=Sing", "Case=Gen|Number=Sing"]
EXPRESSIONS = {
    "word": [*WORDS, "a.*", "[ab]+", "(?i)AB", ".*dva", r"\w+", "a|&", ".*t|čž|A.*", "a|b.?"],
    "lemma": ["a", "b", "ab", "&", ".", "dug.*", ".*b", ".*n"],
    "lc": ["ab", "AB", "a"],
    "upos": ["NOUN", "VERB", "N.*"],
    "feats": ["Case=Nom", "Case=.*", "_", ".*Nom.*Sing"],
}


def random_condition(chance, depth):
    """Its text, and a function of a token, which is a dict."""
    kind = chance.choice("==!&|" if depth else "=")
    if kind == "=":
        name = chance.choice(list(EXPRESSIONS))
        expression, sign = chance.choice(EXPRESSIONS[name]), chance.choice(["=", "=", "=", "!="])

        def test(token):
            values = [token[name], *token[name].split("|")]
            return any(re.fullmatch(expression, value, re.I * (name == "lc")) for value in values) == (sign == "=")

        return f'{name}{sign}"{expression}"', test
    (first, one), (second, other) = random_condition(chance, depth - 1), random_condition(chance, depth - 1)
    if kind == "!":
        return f"!({first})", lambda token: not one(token)
    return f"({first} {kind} {second})", lambda token: (all if kind == "&" else any)([one(token), other(token)])


def random_pattern(chance, depth):
    """Its text, and a function from the tokens and a start to every end."""
    kind = chance.choice(["token", "series", "series", "choice", "repeat", "repeat", "tag"] if depth else ["token"])
    if kind == "token":
        word = chance.choice(["a", "ab", "čž"])
        text, test = random_condition(chance, chance.randrange(3))
        text, test = chance.choice(
            [(f"[{text}]", test)] * 3 + [("[]", bool), (word, lambda token: word in (token["word"], token["lemma"]))]
        )
        return text, lambda tokens, at: {at + 1} if at < len(tokens) and test(tokens[at]) else set()
    (first, one), (second, other) = random_pattern(chance, depth - 1), random_pattern(chance, depth - 1)
    if kind == "series":
        return f"{first} {second}", lambda tokens, at: {end for mid in one(tokens, at) for end in other(tokens, mid)}
    if kind == "choice":
        return f"({first} | {second})", lambda tokens, at: one(tokens, at) | other(tokens, at)
    if kind == "tag":

        def opens(tokens, at):
            return at < len(tokens) and (at == 0 or tokens[at - 1]["s"] != tokens[at]["s"])

        if chance.random() < 0.3:
            return f"{first} <s>", lambda tokens, at: {end for end in one(tokens, at) if opens(tokens, end)}
        if chance.random() < 0.5:
            return f"<s> {first}", lambda tokens, at: one(tokens, at) if opens(tokens, at) else set()
        return f"{first} </s>", lambda tokens, at: {
            end for end in one(tokens, at) if end and (end == len(tokens) or opens(tokens, end))
        }
    sign, least, most = chance.choice(
        [("?", 0, 1), ("{2}", 2, 2), ("{0,3}", 0, 3), ("{1,2}", 1, 2)] + [("*", 0, 100), ("+", 1, 100)] * (depth == 1)
    )

    def repeated(tokens, at):
        reached, ends = {at}, {at} if least == 0 else set()
        for count in range(1, most + 1):
            reached = {end for mid in reached for end in one(tokens, mid)}
            ends |= reached if count >= least else set()
        return ends

    return f"({first}){sign}", repeated


WITHIN = {
    "": lambda first, last: True,
    " ": lambda first, last: True,
    " within <s/>": lambda first, last: first["s"] == last["s"],
    " within p": lambda first, last: first["p"] == last["p"],
    ' within <text genre="N.*"/>': lambda first, last: first["id"] == last["id"] and first["genre"] == "News",
}


def random_query(chance):
    """Its text, and a function from the tokens to the start and end of each hit."""
    (text, ends_from), within = random_pattern(chance, chance.randrange(4)), chance.choice(list(WITHIN))

    def hits(tokens):
        shortest = [
            (start, min(ends))
            for start in range(len(tokens))
            if (ends := [end for end in ends_from(tokens, start) if WITHIN[within](tokens[start], tokens[end - 1])])
        ]
        return [(start, end) for start, end in shortest if not any(s < start and e >= end for s, e in shortest)]

    return text + within, hits
