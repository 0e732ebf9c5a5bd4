"""`build`, `annotate` and `classify` on a vertical, CoNLL-U or a corpus folder."""

import json
import lzma
import re

import corpora
import pytest
from crawls import EXAMPLE, bulgarian, doc, files_of, rows, run, saved, unpacked
from format_samples import TREEBANK
from languages_sample import PARAGRAPHS

import classla_web
from classla_web import ClasslaWebError, SettingsError, export, validate
from classla_web.build import building

ALL = "sketch,cwb,jsonl,conllu"


def text(text_id, words, **attributes):
    """In the layout of a published release, with tags that no model would give."""
    opening = "".join(f' {name}="{value}"' for name, value in {"id": text_id, **attributes}.items())
    tokens = "".join(f"{word}\t?-x\tX\tX\t_\t{number}\n" for number, word in enumerate(words.split(), 1))
    return f'<text{opening}>\n<p id="{text_id}.2">\n<s id="{text_id}.2.1">\n{tokens}</s>\n</p>\n</text>\n'


def build(source, folder, **options):
    return classla_web.build(source, folder, **{"lang": "bg", "jobs": 1} | options).corpus


@pytest.fixture
def corpus(tmp_path_factory):
    return corpora.built(tmp_path_factory)


@pytest.mark.parametrize("name", ["all.vert.xz", "all.vrt", "all.conllu"])
def test_an_export_is_built_into_the_same_tokens_and_ids(tmp_path, caplog, corpus, name):
    export(corpus, tmp_path / name)
    build(tmp_path / name, tmp_path / "c", to=ALL)
    for part in ("sketch", "cwb", "conllu"):
        assert unpacked(tmp_path / "c", part) == unpacked(corpus, part)
    assert validate(tmp_path / "c").faults == [] and caplog.text == ""


@pytest.mark.parametrize("to", [ALL, "jsonl"])
def test_a_corpus_folder_is_built_into_the_same_corpus(tmp_path_factory, tmp_path, corpus, to):
    build(corpora.built(tmp_path_factory, to), tmp_path / "c", to=ALL)
    for part in ALL.split(",") if to == ALL else ["jsonl"]:
        assert unpacked(tmp_path / "c", part) == unpacked(corpus, part)


def test_a_published_vertical_keeps_all_but_its_tags_and_labels(tmp_path):
    published = text("pub.7", "Децата четат книги.", url="https://a.bg/", genre="Old", region="Юг", crawl_year="2024")
    published += text("pub-b", "Котките спят.") + '<text id="pub.9">\n</text>\n'
    published += text("pub.10", "а б").replace("\tX\tX", "", 1) + text("pub.11", "<3 https://ana:pw@a.bg/")
    built = build(saved(tmp_path / "pub.vert.xz", lzma.compress(published.encode())), tmp_path / "c")
    first, second, third = built.sentences()
    assert [(word.form, word.lemma) for word in first.words][:2] == [("Децата", "дете"), ("четат", "чета")]
    assert [first.id, first.words[2].form, second.id] == ["pub.7.2.1", "книги.", "pub-b.2.1"]
    assert [word.form for word in third.words] == ["<3", "https://a.bg/"]
    kept = {name: first.attributes[name] for name in ("region", "year", "domain")}
    assert kept == {"region": "Юг", "year": "2024", "domain": "a.bg"} and first.attributes["genre"] != "Old"
    assert [(row["source_id"], row["reason"]) for row in built.rejected()] == [("pub.9", "empty"), ("pub.10", "broken")]
    assert validate(built.path).faults == []
    classla_web.takedown(built.path, ids="pub-b", confirm=True)
    assert [row["id"] for row in rows(built.path)] == ["pub.7", "pub.11"]


@pytest.mark.parametrize(
    ("options", "kept"), [({}, "abc"), ({"min_words": 3}, "ab"), ({"drop_duplicates": True}, "ac")]
)
def test_only_the_filters_that_are_named_apply(tmp_path, options, kept):
    source = saved(tmp_path / "in.vert", text("a", bulgarian(1, 40)) + text("b", bulgarian(1, 40)) + text("c", "Hello"))
    assert "".join(row["id"] for row in build(source, tmp_path / "c", **options).texts()) == kept


def test_a_repeated_paragraph_goes_with_its_tokens(tmp_path):
    first, second = (text(name, bulgarian(seed, 40)) for seed, name in enumerate("ab"))
    both = first.replace('"a', '"c').replace("</text>\n", "") + second.partition("\n")[2]
    built = build(saved(tmp_path / "in.vert", first + both), tmp_path / "c", drop_repeated_paragraphs=True)
    assert [(each.attributes["id"], each.id) for each in built.sentences()] == [("a", "a.2.1"), ("c", "b.2.1")]


def test_a_treebank_keeps_the_layers_that_are_not_made_anew(tmp_path, caplog):
    def untagged(conllu):
        return [[*cells[:2], *cells[6:]] for line in conllu.split("\n") if len(cells := line.split("\t")) > 1]

    build(saved(tmp_path / "in.txt", TREEBANK), tmp_path / "c", lang="hr", to=ALL)
    assert untagged(unpacked(tmp_path / "c", "conllu")) == untagged(TREEBANK)
    assert "keeps its own syntax and entities" in caplog.text and validate(tmp_path / "c").faults == []


def test_ids_stay_distinct_among_several_inputs(tmp_path, caplog):
    crawl = saved(tmp_path / "in/b.xml", doc(bulgarian(1)))
    for name in ("a.vert", "c.vert"):
        saved(crawl.with_name(name), text("web_bg.2", "Да"))
    built = build(crawl.parent, tmp_path / "c")
    assert [row["id"] for row in built.texts()] == ["web_bg.2", "web_bg.2~2", "web_bg.2~3"]
    ids = [sentence.id for sentence in built.sentences()]
    assert len(set(ids)) == len(ids) and "web_bg.2 is taken" in caplog.text


def test_take_downs_and_batches_carry_over(tmp_path):
    first, second = (
        saved(tmp_path / f"{seed}.xml", doc(bulgarian(seed)) + doc(bulgarian(seed + 10))) for seed in (1, 2)
    )
    old = build(first, tmp_path / "old").path
    classla_web.add(old, second, jobs=1)
    classla_web.takedown(old, ids="web_bg.4", confirm=True)
    new = build(old, tmp_path / "new").path
    classla_web.add(new, [second, saved(tmp_path / "3.vert", text("web_bg.1", bulgarian(3)))], jobs=1)
    assert [(row["id"], row["batch"]) for row in rows(new)][2:] == [("web_bg.3", "2"), ("web_bg.7", "3")]
    assert [row["reason"] for row in rows(new, "rejected")] == ["blocked", "duplicate", "blocked"]


def test_a_corpus_is_not_built_over_itself_nor_as_another_language(tmp_path):
    folder = build(EXAMPLE, tmp_path / "c").path
    before = files_of(folder)
    with pytest.raises(ClasslaWebError, match="would delete this input"):
        build(folder, folder, overwrite=True)
    with pytest.raises(SettingsError, match="--lang bg"):
        build(folder, tmp_path / "other", lang="mk")
    assert files_of(folder) == before


def test_the_bytes_do_not_depend_on_the_jobs(tmp_path, corpus):
    alone, shared = (files_of(build(corpus, tmp_path / str(jobs), jobs=jobs).path) for jobs in (1, 2))
    assert alone == shared


@pytest.mark.parametrize("name", ["", "all.vert", "all.conllu", "all.jsonl"])
def test_annotate_and_classify_read_the_same_inputs(tmp_path, corpus, name):
    def tokens_and_ids(conllu):
        return re.findall(r"^(?:\d|# sent_id|# new|# url).*", conllu, re.MULTILINE)

    source = export(corpus, tmp_path / name).files[0] if name else corpus
    assert tokens_and_ids(run("annotate", source, "--lang", "bg").stdout) == tokens_and_ids(unpacked(corpus, "conllu"))
    labelled = map(json.loads, run("classify", source, "--lang", "bg").stdout.splitlines())
    fields = ("id", "text", "genre", "genre_confidence")
    assert [[row[field] for field in fields] for row in labelled] == [[row[x] for x in fields] for row in rows(corpus)]


def test_blank_lines_end_the_sentences_of_a_vertical_without_tags(tmp_path):
    built = build(saved(tmp_path / "in.vert", "Да\n.\n\nНе\nсега\n!\n"), tmp_path / "c")
    assert [[word.form for word in each.words] for each in built.sentences()] == [["Да", "."], ["Не", "сега", "!"]]


def test_without_an_annotator_a_treebank_keeps_its_own_annotation(tmp_path):
    treebank = TREEBANK.replace("# title", "# genre = Essay\n# title", 1)
    built = build(saved(tmp_path / "in.conllu", treebank), tmp_path / "c", lang="es", annotator="none")
    export(built.path, tmp_path / "out.conllu")
    words = [re.findall(r"^\d.*", each, re.MULTILINE) for each in ((tmp_path / "out.conllu").read_text(), treebank)]
    assert words[0] == words[1] and rows(built.path)[0]["genre"] == "Essay"
    assert validate(built.path).faults == []
    with pytest.raises(ClasslaWebError, match="no annotator"):
        classla_web.add(built.path, [{"text": f"{PARAGRAPHS['es']} " * 4}])


def test_the_usual_entity_types_are_read_in_any_letter_case(tmp_path):
    source = saved(tmp_path / "in.conllu", TREEBANK.replace("-PER", "-per"))
    built = build(source, tmp_path / "c", lang="es", annotator="none")
    assert run("search", built.path, '<name type="PER"/>', "--count").stdout == "3\n"


@pytest.mark.parametrize("step", ["run_shards", "write_index"])
def test_a_take_down_meanwhile_fails_the_build(tmp_path, monkeypatch, step):
    old = build(saved(tmp_path / "in.xml", doc(f"{bulgarian(1)} {corpora.MARK}") + doc(bulgarian(2))), tmp_path / "old")
    original = getattr(building, step)

    def step_then_take_down(*given, **named):
        done = original(*given, **named)
        classla_web.takedown(old.path, ids="web_bg.1", confirm=True)
        return done

    with monkeypatch.context() as patch, pytest.raises(ClasslaWebError, match="changed it meanwhile"):
        patch.setattr(building, step, step_then_take_down)
        build(old.path, tmp_path / "new")
    assert corpora.holding(tmp_path / "new", corpora.MARK) == []
    assert [row["id"] for row in build(old.path, tmp_path / "new").texts()] == ["web_bg.2"]


def test_the_flags_of_a_corpus_without_tokens_carry_over(tmp_path):
    crawl = saved(tmp_path / "in.xml", doc([bulgarian(1), (f"Това е {corpora.MARK}.", 'sensitive="yes"')]))
    new = build(build(crawl, tmp_path / "old", to="jsonl").path, tmp_path / "new")
    for suffix in ("txt", "vert"):
        assert export(new.path, tmp_path / f"out/public.{suffix}", drop_sensitive=True).dropped_paragraphs == 1
    assert corpora.holding(new.path, corpora.MARK) and corpora.holding(tmp_path / "out", corpora.MARK) == []


def test_new_texts_get_the_layers_that_the_first_ones_came_with(tmp_path, caplog):
    built = build(saved(tmp_path / "in.conllu", TREEBANK), tmp_path / "c", lang="hr", min_words=1)
    classla_web.add(
        built.path, [{"text": "Ana Kovač živi u Zagrebu već dvadeset godina i ondje svakoga dana ide na posao."}]
    )
    *_, last = classla_web.Corpus(built.path).sentences()
    assert [word.entity for word in last.words[:3]] == ["B-PER", "I-PER", "O"] and last.words[2].deprel == "root"
    assert "Batch 2 gets other models" in caplog.text
