"""Counts queries with `search`, Manatee and CWB, and prints a Markdown table. Both engines must be on PATH.

The corpus is Croatian, has sketch and cwb files, and is indexed in place. The exit code is 1 if `search` differs from
both engines on a query where they agree.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import classla_web

# A query, or its spellings for `search`, for Manatee and for CWB.
QUERIES: list[str | tuple[str, str, str]] = [
    '[lemma="biti"]',
    '"godine"',
    '[lempos="voda-n"]',
    '[word="[Hh]rvatsk.+"]',
    '[word="(?i)što"]',
    r'[word="\w+"]',
    r'[word="\d{4}\.?"]',
    '[word="[[:upper:]]{2,}"]',
    r'[word="\"|\(|%"]',
    '[lemma="kuća|stan|dom"]',
    '[tag="N..p.*" & word=".*ima"]',
    '[upos="ADJ" | upos="NOUN" & tag="Ncm.*"]',
    '[!(upos="PUNCT" | upos="NUM") & id="1"]',
    '[lemma="biti" & word!="je|su"]',
    '[upos="ADJ"] [upos="NOUN"]',
    '[upos="PUNCT"] [upos="ADP"]',
    '"u" [] [tag="N.*l"]',
    '[upos="VERB"] []{2} [upos="VERB"]',
    '[upos="ADP"] [upos="ADJ"]? [upos="NOUN"]',
    '[upos="ADP"] [upos="ADJ"]* [upos="NOUN"]',
    '[lemma="u"] [upos="ADJ"]+ [upos="NOUN"]',
    '[upos="ADP"] [upos="ADJ"]{1,3} [upos="NOUN"]',
    '"u" "redu" | "na" "kraju"',
    '[upos="ADP"] ([upos="DET"] | [upos="NUM"]) [upos="NOUN"]',
    '[upos="ADP"] ([upos="ADJ"] ","){1,2} [upos="ADJ"]',
    '<s> [upos="ADP"]',
    '[upos="NOUN"] </s>',
    ("voda", '[word="voda" | lemma="voda"]', '[word="voda" | lemma="voda"]'),
    ('[lc="što"]', '[lc="što"]', '[word="što"%c]'),
    ('[feats="Case=Nom"]', '[feats="Case=Nom"]', '[feats contains "Case=Nom"]'),
    ('[upos="PUNCT"] [] within <s/>', '[upos="PUNCT"] [] within <s/>', '[upos="PUNCT"] [] within s'),
    ('"," [] "," within p', '"," [] "," within <p/>', '"," [] "," within p'),
    (*['[lemma="biti"] within <text genre="News"/>'] * 2, '[lemma="biti"] :: match.text_genre="News"'),
    (
        *['[upos="ADJ"] [upos="NOUN"] within <text genre="Forum|Legal" & tld!="org"/>'] * 2,
        '[upos="ADJ"] [upos="NOUN"] :: match.text_genre="Forum|Legal" & match.text_tld!="org" within text',
    ),
    (*['[upos="NUM"] within <p quality="neargood"/>'] * 2, '[upos="NUM"] :: match.p_quality="neargood"'),
    # Here the engines disagree.
    '[upos="ADJ"]+ [upos="NOUN"]',
    '[upos="ADP"] [upos="NOUN"]?',
    '[lemma="biti"] []{0,3} [upos="VERB"]',
    '[upos="ADJ"]{2}',
    '[lemma="ako"] []* [lemma="onda"]',
]
WITH_LAYERS: list[str | tuple[str, str, str]] = [
    '[deprel="obj" & head_lemma="imati"]',
    '[deprel="amod" & head_upos="NOUN"] [deprel="obj"]',
    (*['<name type="PER"/>'] * 2, '<name_type="PER"> []'),
    (*['[upos="ADJ"] within <name type="ORG|LOC"/>'] * 2, '[upos="ADJ"] :: match.name_type="ORG|LOC"'),
]


def engine_counts(corpus: classla_web.Corpus, for_manatee: str, for_cwb: str) -> tuple[int, int]:
    def output(folder: str, *command: str, script: str = "") -> str:
        options = {"cwd": corpus.path / folder, "capture_output": True, "check": True, "text": True}
        return subprocess.run(command, input=script, **options).stdout

    lines = output("sketch", "corpquery", f"./registry/{corpus.name}", for_manatee, "-c", "0")
    size = output("cwb", "cqp", "-c", "-r", "registry", "-D", corpus.name.upper(), script=f"A={for_cwb}; size A;\n")
    return lines.count("\n"), int(size.split()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    corpus, wrong = classla_web.Corpus(parser.parse_args().corpus), 0
    for script in ("sketch/compile.sh", "cwb/encode.sh"):
        subprocess.run(["bash", corpus.path / script], check=True, capture_output=True)
    print("| Query | `search` | Manatee | CWB |\n|---|---|---|---|")
    for query in QUERIES + WITH_LAYERS * (len(corpus.schema.layers) == 2):
        ours, *theirs = [query] * 3 if isinstance(query, str) else query
        hits, (manatee, cwb) = classla_web.count_hits(corpus, ours).hits, engine_counts(corpus, *theirs)
        wrong += hits != manatee == cwb
        cell = ours.replace("|", r"\|")
        print(f"| `{cell}` | {hits:,} | {manatee:,} | {cwb:,} |", flush=True)
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
