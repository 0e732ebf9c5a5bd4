"""Trees, entities and any further layer, through every format."""

import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from crawls import EXAMPLE, run, saved, unpacked
from format_samples import CATS, SOFIA, TREEBANK, annotated, attributes, conllu, write_corpus
from hypothesis import given, settings
from hypothesis import strategies as st

import classla_web
from classla_web import ClasslaWebError, Corpus, export, validate
from classla_web.document import Labels, Spans
from classla_web.formats import stored
from classla_web.formats.conllu import ConlluReader, render
from classla_web.formats.schema import DEFAULT_SCHEMA, Column, Span, schema_for
from classla_web.languages import LANGUAGES

VERTICALS = pytest.mark.parametrize("suffix", ["vert", "vrt"])


def converted(source, *targets):
    for target in targets:
        export(source, target, lang="es", overwrite=True)
        source = target
    return source.read_text(encoding="utf-8")


@VERTICALS
@pytest.mark.parametrize("keeps_registry", [True, False])
def test_a_treebank_survives_a_vertical(tmp_path, caplog, suffix, keeps_registry):
    vertical = tmp_path / f"a.{suffix}"
    converted(saved(tmp_path / "in.conllu", TREEBANK), vertical)
    (registry,) = tmp_path.glob("a.*/registry/a")
    assert validate(vertical, registry).faults == []
    as_windows_saves_it = b"\xef\xbb\xbf" + vertical.read_bytes().rstrip().replace(b"\n", b"\r\n")
    source = vertical if keeps_registry else saved(tmp_path / "moved", as_windows_saves_it)
    assert converted(source, tmp_path / "out.conllu") == TREEBANK
    assert caplog.text == ""


def test_syntax_follows_the_six_columns_and_spans_are_structures(tmp_path):
    lines = converted(saved(tmp_path / "in.conllu", TREEBANK), tmp_path / "a.vert").splitlines()
    assert ["\t".join(line.split("\t")[:10]) for line in lines[3:12]] == [
        '<name type="PER">',
        "Ana\tAna-n\tNp\tPROPN\t_\t1\t3\tnsubj\tvolver\tVERB",
        "María\tMaría-n\tNp\tPROPN\t_\t2\t1\tflat:name\tAna\tPROPN",
        "</name>",
        "vuelve\tvolver-v\tVm\tVERB\tNumber=Sing|Person=3\t3\t0\troot\t_\t_",
        '<mwt form="del" misc="">',
        "de\tde-s\tSp\tADP\t_\t4\t6\tcase\tbanco\tPROPN",
        "el\tel-d\tDa\tDET\tDefinite=Def|PronType=Art\t5\t6\tdet\tbanco\tPROPN",
        "</mwt>",
    ]
    assert 'WSDEF "../index/relations.conll"' in (tmp_path / "a.sketch/registry/a").read_text()
    assert converted(tmp_path / "a.vert", tmp_path / "a.txt").startswith("Ana María vuelve del Banco de España. Luis")


@pytest.mark.parametrize("block_bytes", [300, 1 << 20])
def test_a_treebank_without_texts_keeps_its_sentences(tmp_path, monkeypatch, block_bytes):
    def sentences(text):
        return [line for line in text.split("\n") if not line.startswith(("# new", "# title"))]

    monkeypatch.setattr(stored, "_BLOCK_BYTES", block_bytes)
    source = saved(tmp_path / "in", "\ufeff" + "\r\n".join(sentences(TREEBANK)))
    assert sentences(converted(source, tmp_path / "out.conllu")) == sentences(TREEBANK)


def test_glue_that_only_the_text_comment_shows_is_kept(tmp_path, caplog):
    source = saved(tmp_path / "in", TREEBANK.replace("NER=O|SpaceAfter=No", "NER=O"))
    assert (converted(source, tmp_path / "out.conllu"), caplog.text) == (TREEBANK, "")
    converted(saved(tmp_path / "in", TREEBANK.replace("Luis bebe té", "Luis bebe")), tmp_path / "out.conllu")
    assert "`# text` comments that differ" in caplog.text


@st.composite
def treebanks(draw):
    forms = st.sampled_from(["a", "<s>", "&amp;", "я", "#", "a|b", '"', "\\", "1 000", "<", "a-n"])
    text = "# newdoc id = d\n# newpar id = p\n"
    for number in range(draw(st.integers(1, 3))):
        size = draw(st.integers(1, 6))
        names, tokens = (sorted({0, size, *draw(st.lists(st.integers(0, size)))}) for _ in range(2))
        tags = []
        for start, end in pairwise(names):
            kind = draw(st.sampled_from(["", "PER", "DERIV-PER"]))
            tags += [f"B-{kind}", *[f"I-{kind}"] * (end - start - 1)] if kind else ["O"] * (end - start)
        tags[0] = tags[0].replace("O", "B-LOC")
        lines, running = [], ""
        for start, end in pairwise(tokens):
            form, glue = draw(forms), ["SpaceAfter=No"] * (end < size and draw(st.booleans()))
            running += form + " " * (not glue)
            if end - start > 1:
                lines.append([f"{start + 1}-{end}", form, *"_" * 7, "".join(glue) or "_"])
                glue = []
            for place in range(start, end):
                head, misc = str(draw(st.integers(0, size))), "|".join([f"NER={tags[place]}", *glue])
                lines.append([str(place + 1), form, draw(forms), "X", "X", "_", head, "dep", "_", misc])
        text += (
            f"# sent_id = {number}\n# text = {running.strip()}\n" + "".join("\t".join(x) + "\n" for x in lines) + "\n"
        )
    return text


@settings(max_examples=40)
@given(treebanks(), st.permutations(["a.vert", "a.vrt"]))
def test_any_trees_and_spans_survive_both_dialects(tmp_path_factory, treebank, names):
    folder = tmp_path_factory.mktemp("trees")
    assert converted(saved(folder / "in", treebank), *(folder / name for name in (*names, "out.conllu"))) == treebank


@settings(max_examples=40)
@given(treebanks(), st.booleans(), st.booleans())
def test_conllu_from_a_corpus_s_verticals_is_what_the_writer_gives(tmp_path_factory, treebank, has_syntax, has_names):
    def annotated(*_):
        documents, annotation = ConlluReader().annotated([treebank.encode()] * 2)
        for number, document in enumerate(documents):
            document.attributes = attributes(number)
        if not has_syntax:
            annotation.heads, annotation.columns = None, {}
        annotation.spans = {"name": annotation.spans["name"]} if has_names else {}
        return documents, annotation

    folder = tmp_path_factory.mktemp("spliced")
    schema = schema_for(LANGUAGES["sr"], layers=["syntax"] * has_syntax + ["entities"] * has_names)
    write_corpus(folder, [[CATS]], ["sketch"], schema, annotated)
    assert converted(folder, folder / "a.conllu") == render(*annotated(), schema).decode()


FOREIGN = """\
<!-- #vrt positional-attributes: word lemma pos mood -->
<doc id="x" author='N. "N."'>
<div>
<s>
<hi rend="b" size="9">
Tea\ttea\tNN\ta|b
</hi>
<g/>
!\t!\tSENT\t_
</s>
<s>
Yes\tyes\tUH\tc
</s>
</div>
</doc>
"""


def test_another_corpus_s_vertical_keeps_its_columns_and_tells_what_cannot_stay(tmp_path, caplog):
    source = saved(tmp_path / "in.txt", FOREIGN)
    lines = converted(source, tmp_path / "a.vert").splitlines()
    assert lines[0] == '<text id="x" author="N. \\"N.\\"">'
    assert lines[3:6] == ['<hi rend="b" size="9">', "Tea\ttea-n\tNN\t_\t_\t1\ta|b", "</hi>"]
    assert "<div> that" in caplog.text and "<hi>" not in caplog.text
    assert "\tmood=a\\pb|SpaceAfter=No\n" in converted(source, tmp_path / "a.conllu").replace("hi=B-MISC|", "")
    assert "rend of <hi>; size of <hi>" in caplog.text


def test_a_column_that_only_shares_the_name_of_one_of_ours_is_kept(tmp_path):
    source = saved(tmp_path / "in.vert", "<!-- #vrt positional-attributes: word id head_upos -->\nTea\tw7\tVERB\n")
    assert converted(source, tmp_path / "a.conllu").endswith("\town_head_upos=VERB|own_id=w7\n\n")


def test_a_layer_that_the_first_texts_lack_is_not_lost_in_silence(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(stored, "_BLOCK_BYTES", 100)
    first = conllu("# newdoc id = a\n1 a a X X _ _ _ _ _\n\n") * 5
    converted(saved(tmp_path / "in.conllu", first + TREEBANK), tmp_path / "a.vert")
    assert all(lost in caplog.text for lost in ("<mwt>", "<name>", "the column deprel", "the column head"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\t3\tnsubj", "\t30\tnsubj", "in:7: the head is no word of this sentence"),
        ("4-5", "4-50", "in:10: the words of this multiword token do not follow"),
        ("4\ty\t", "four\ty\t", "in:23: a CoNLL-U line needs 10 columns"),
    ],
)
def test_a_broken_treebank_names_its_line(tmp_path, old, new, message):
    with pytest.raises(ClasslaWebError, match=message):
        converted(saved(tmp_path / "in", TREEBANK.replace(old, new, 1)), tmp_path / "a.vert")


def test_a_column_and_a_span_that_only_the_schema_declares_are_everywhere(tmp_path):
    def with_new_layers(*texts):
        documents, annotation = annotated(*texts)
        firsts = np.unique(annotation.tokens.sentence_starts())
        annotation.columns["length"] = Labels.of([str(len(form)) for form in annotation.tokens.forms])
        annotation.spans["chunk"] = Spans(firsts, firsts + 1, {"type": ["first"] * len(firsts)})
        return documents, annotation

    columns = (*DEFAULT_SCHEMA.columns, Column("length"))
    schema = replace(DEFAULT_SCHEMA, columns=columns, spans=(Span("chunk", ("type",)),))
    for name in ("sketch", "cwb", "conllu"):
        write_corpus(tmp_path / name, [[CATS, SOFIA]], [name], schema, with_new_layers)

    for name in ("sketch", "cwb", "conllu"):
        corpus = Corpus(tmp_path / name)
        table = corpus.columns(0)
        assert table.column("length").per_token() == [str(len(word)) for word in table.column("word").per_token()]
        assert table.regions("chunk").starts.tolist() == table.regions("s").starts.tolist()
        assert validate(corpus.path).faults == []
        for target, suffix in (("sketch", "vert"), ("cwb", "vrt"), ("conllu", "conllu")):
            assert converted(corpus.path, tmp_path / f"a.{suffix}") == unpacked(tmp_path / target, target)
        rows = converted(corpus.path, tmp_path / "a.anno.jsonl").splitlines()
        assert "chunk=B-first|length=" in json.loads(rows[0])["conll"]
    assert converted(tmp_path / "a.vrt", tmp_path / "b.vert") == unpacked(tmp_path / "sketch", "sketch")
    registry = (tmp_path / "sketch/sketch/registry/web_bg").read_text()
    assert 'ATTRIBUTE "length"' in registry and 'STRUCTURE "chunk"' in registry
    assert "ATTRIBUTE length\n" in (tmp_path / "cwb/cwb/registry/web_bg").read_text()
    assert all(flag in (tmp_path / "cwb/cwb/encode.sh").read_text() for flag in ("-P length", "-S chunk:0+type"))


@pytest.mark.parametrize("to", ["sketch", "cwb", "conllu"])
def test_a_corpus_gives_its_tokens_as_sentences_and_as_columns(tmp_path, to):
    corpus = classla_web.build(saved(tmp_path / "in", TREEBANK), tmp_path / "c", lang="hr", to=to, jobs=1).corpus
    first, second, third = corpus.sentences()
    assert (second.id, first.attributes["title"], third.attributes["id"]) == ("d1-s2", 'Viaje "A&B"', "d2")
    assert [(word.form, word.head, word.deprel, word.entity) for word in second.words[:2]] == [
        ("Luis", 2, "nsubj", "B-PER"),
        ("bebe", 0, "root", "O"),
    ]
    table, words = corpus.columns(0), first.words + second.words + third.words
    for column, field in (("word", "form"), ("lemma", "lemma"), ("feats", "feats"), ("deprel", "deprel")):
        assert table.column(column).per_token() == [getattr(word, field) for word in words]
    starts, ends, attributes = table.regions("name")
    assert list(zip(starts, ends, attributes["type"], strict=True))[:2] == [(0, 2, "PER"), (5, 8, "ORG")]
    assert table.sentence_ends.tolist() == [9, 16, 22]


@pytest.mark.parametrize(("lang", "latin"), [("sr", ["Ljubav", "NJIVA", "ove", "gódine"]), ("hr", None)])
def test_serbian_has_each_word_in_latin_script(tmp_path, lang, latin):
    words = ["Љубав", "ЊИВА", "ove", "го\u0301дине"]
    source = saved(tmp_path / "in.vert", "\n".join(["<text>", *words, "</text>"]))
    classla_web.build(source, tmp_path / "c", lang=lang, jobs=1)
    for dialect, place in (("sketch", 6), ("cwb", 7)):
        rows = [line.split("\t") for line in unpacked(tmp_path / "c", dialect).splitlines() if "\t" in line]
        assert [row[place:] for row in rows] == ([[word] for word in latin] if latin else [[]] * 4)


@pytest.mark.parametrize(("options", "message"), [("--layers trees", "syntax"), ("--layers syntax --to jsonl", "--to")])
def test_layers_that_cannot_be_had(tmp_path, options, message):
    result = run("build", EXAMPLE, "--lang", "bg", "-o", tmp_path / "c", *options.split())
    assert result.exit_code == 2 and message in result.stderr
