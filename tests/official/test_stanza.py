"""Our Stanza annotator beside `stanza.Pipeline`, on stand-ins for Catalan."""

import stanza
from crawls import rows, run, unpacked
from stand_ins.toy_treebanks import catalan_sentence
from toy_texts import conllu_words, crawl

import classla_web


def test_a_build_holds_the_stock_annotation_and_is_valid(models, tmp_path):
    corpus, source = tmp_path / "corpus", crawl(tmp_path / "crawl.xml", "ca", catalan_sentence)
    options = ["--lang", "ca", "--models", models, "--to", "sketch,cwb,jsonl,conllu", "-j", 1]
    assert run("build", source, "-o", corpus, *options).exit_code == 0
    paragraphs = [line for row in rows(corpus) for line in row["text"].split("\n")]
    assert len(paragraphs) == 12
    pipeline = stanza.Pipeline("ca", str(models / "stanza"), download_method=None, logging_level="ERROR")

    def joined(token):
        columns = ("+".join(getattr(word, name) for word in token.words) for name in ("lemma", "xpos", "upos"))
        return (token.text, *columns)

    stock = [list(map(joined, sentence.tokens)) for text in paragraphs for sentence in pipeline(text).sentences]
    assert [[word[:4] for word in sentence] for sentence in conllu_words(unpacked(corpus, "conllu"))] == stock

    assert run("validate", corpus).exit_code == 0
    # By their XPOS, these would end in -s, -d and -f.
    lemposes = {line.split("\t")[1] for line in unpacked(corpus, "sketch").split("\n") if "\t" in line}
    assert {"gat-n", "mirar-v", "de+el-s", "el-p", ".-z"} <= lemposes
    registry = (corpus / "sketch" / "registry" / "web_ca").read_text()
    assert ",punctuation,-z" in registry
    assert "WPOSLIST" not in registry


def test_a_contraction_stays_one_token_with_the_tags_of_its_words(models):
    (sentence,) = classla_web.annotate_text("El gat mira el llibre del metge.", "ca", models=models)
    assert sentence[5][:5] == ("del", "de+el", "sps00+da0ms0", "ADP+DET", "AdpType=Prep|Definite=Def|Gender=Masc")


def test_a_huge_sentence_and_a_huge_token_keep_their_text(models):
    text = " ".join([*["el gat mira"] * 1700, "gat" * 3400, "el riu"])
    sentences = classla_web.annotate_text(text, "ca", models=models)
    assert "".join(word.form for sentence in sentences for word in sentence) == text.replace(" ", "")


def test_a_language_that_the_folder_lacks_is_named(models):
    result = run("annotate", "-", "--lang", "tr", "--models", models, stdin="Merhaba.")
    assert result.exit_code == 1
    assert str(models / "stanza" / "tr") in result.stderr
