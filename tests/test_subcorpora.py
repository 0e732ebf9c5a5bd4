"""`export` to corpus folders, and `--split-by`."""

import json
import shutil
from pathlib import Path

import corpora
import pytest
from corpora import holding
from crawls import files_of, rows, run, saved, unpacked

import classla_web
from classla_web import ClasslaWebError, Corpus, SettingsError, export, validate
from classla_web.export import subcorpora

CROATIAN = [
    "Tijekom prošloga tjedna u našoj je županiji otvorena nova tvornica kruha, a ravnatelj tvrtke izjavio je kako će "
    "sljedeće godine zaposliti još tisuću djelatnika.",
    "Sveučilište u Zagrebu u siječnju će organizirati natječaj za mlade znanstvenike, priopćio je glasnogovornik, a "
    "sudjelovati mogu i glazbenici te kazališni umjetnici.",
    "Nogometna momčad iz Osijeka otputovala je vlakom na natjecanje, no zbog kvara na kolodvoru utakmica je odgođena "
    "za srpanj, izvijestili su iz udruge navijača.",
]
SERBIAN = [
    "Током прошле недеље у нашој општини отворена је нова фабрика хлеба, а директор предузећа рекао је да ће следеће "
    "године да запосли још хиљаду радника.",
    "Predsednik opštine je posle sednice saopštio da će deca ovog leta moći besplatno da koriste bazen u Beogradu, gde "
    "je obezbeđeno i mesto za fudbal i odbojku.",
]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    texts = [CROATIAN[0], SERBIAN[0], CROATIAN[1], SERBIAN[1], CROATIAN[2], SERBIAN[0], CROATIAN[0], "Prekratko."]
    crawl = [{"url": f"https://site{number}.example/", "text": text} for number, text in enumerate(texts, 1)]
    folder = tmp_path_factory.mktemp("mixed") / "corpus"
    classla_web.build(crawl, folder, lang="hbs", min_words=15, jobs=1)
    classla_web.takedown(folder, ids="web_hbs.5", confirm=True)
    return folder


def test_one_export_splits_a_mixed_crawl_into_corpora(mixed, tmp_path):
    assert run("export", mixed, "--split-by", "variety", "-o", tmp_path).exit_code == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["hr", "sr"]
    for code, numbers, copy in (("hr", (1, 3), 7), ("sr", (2, 4), 6)):
        part = Corpus(tmp_path / code)
        assert list(part.texts()) == [row for row in rows(mixed) if row["id"] in [f"web_hbs.{n}" for n in numbers]]
        assert (part.name, part.language.code, part.counts.documents) == (f"web_hbs_{code}", code, 8)
        assert part.counts.rejected == {"not_selected": 2, "duplicate": 2, "blocked": 1, "too_short": 1}
        assert [row["url"] for row in part.rejected() if row["url"]] == [f"https://site{copy}.example/"]
        assert (part.path / "takedowns.txt").read_bytes() == (mixed / "takedowns.txt").read_bytes()
        assert validate(part.path).faults == []
    assert holding(tmp_path / "hr", "Beogradu") == holding(tmp_path / "hr", "site2") == []
    assert run("search", tmp_path / "sr", '[lemma="opština"]', "--count").stdout == "2\n"


def test_a_subcorpus_grows_and_takes_take_downs(mixed, tmp_path):
    export(mixed, tmp_path, split_by="variety")
    new = " ".join(reversed(CROATIAN[1].split()))
    added = classla_web.add(tmp_path / "hr", [{"text": text} for text in (CROATIAN[2], CROATIAN[1], new)], jobs=1)
    assert added.counts.rejected == {"blocked": 1, "duplicate": 1}
    gone = classla_web.takedown(tmp_path / "hr", ids="web_hbs.1.1.1", confirm=True)
    assert gone.copies == ["https://site7.example/"] and holding(tmp_path / "hr", "tvornica") == []
    assert [row["id"] for row in rows(tmp_path / "hr")] == ["web_hbs.3", "web_hbs_hr.11"]
    assert validate(tmp_path / "hr").faults == []


def test_exporting_again_undoes_no_take_down(mixed, tmp_path):
    whole, parts = shutil.copytree(mixed, tmp_path / "whole"), tmp_path / "parts"
    export(whole, parts, split_by="variety")
    classla_web.takedown(parts / "sr", ids="web_hbs.4", confirm=True)
    before = files_of(parts)
    with pytest.raises(ClasslaWebError, match="add --overwrite"):
        export(whole, parts, split_by="variety")
    with pytest.raises(ClasslaWebError, match="could bring them back"):
        export(whole, parts, split_by="variety", overwrite=True)
    assert files_of(parts) == before
    classla_web.takedown(whole, lists=parts / "sr/takedowns.txt", confirm=True)
    assert export(whole, parts, split_by="variety", overwrite=True).texts == 3
    assert holding(parts, "Beogradu") == []


def test_filters_and_samples_choose_as_for_a_file_whatever_the_jobs(tmp_path_factory, tmp_path):
    corpus, options = corpora.built(tmp_path_factory), {"tld": "example", "sample_texts": 20}
    for jobs in (1, 2):
        export(corpus, tmp_path / str(jobs), format="corpus", jobs=jobs, **options)
    assert files_of(tmp_path / "1") == files_of(tmp_path / "2") and validate(tmp_path / "1").faults == []
    export(corpus, tmp_path / "sample.conllu", **options)
    assert unpacked(tmp_path / "1", "conllu") == (tmp_path / "sample.conllu").read_text("utf-8")


def test_a_corpus_of_format_1_is_split(tmp_path):
    result = export(Path(__file__).parent / "format-1/corpus", tmp_path, split_by="Script")
    assert [(file.name, Corpus(file).counts.texts) for file in result.files] == [("cyrillic", 2), ("latin", 3)]
    assert all(validate(file).ok for file in result.files)


def test_files_are_split_too(mixed, tmp_path):
    result = export(mixed, tmp_path / "part.jsonl", split_by="variety")
    ids = {file.name: [json.loads(line)["id"][-1] for line in file.read_bytes().splitlines()] for file in result.files}
    assert ids == {"part.hr.jsonl": ["1", "3"], "part.sr.jsonl": ["2", "4"]}
    many = saved(tmp_path / "in.jsonl", "".join(f'{{"text": "a", "n": {n}}}\n' for n in range(201)))
    with pytest.raises(SettingsError, match="over 200 values"):
        export(many, tmp_path / "many/n.jsonl", split_by="n")
    assert not (tmp_path / "many").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mask_contacts": True}, "whole, unchanged texts"),
        ({"drop_sensitive": True}, "whole, unchanged texts"),
        ({"split_by": "varity"}, "no 'varity'"),
        ({"lang": "bg"}, "Drop --lang"),
        ({"min_words": 1000}, "No text passes"),
    ],
)
def test_what_cannot_be_a_corpus_writes_nothing(mixed, tmp_path, options, message):
    with pytest.raises(ClasslaWebError, match=message):
        export(mixed, tmp_path / "out", format="corpus", **options)
    assert list(tmp_path.iterdir()) == []


def test_a_take_down_meanwhile_leaves_no_subcorpus(mixed, tmp_path, monkeypatch):
    whole, write_shard = shutil.copytree(mixed, tmp_path / "whole"), subcorpora.write_shard

    def write_then_take_down(*given):
        done = write_shard(*given)
        classla_web.takedown(whole, ids="web_hbs.4", confirm=True)
        return done

    monkeypatch.setattr(subcorpora, "write_shard", write_then_take_down)
    with pytest.raises(ClasslaWebError, match="changed it meanwhile"):
        export(whole, tmp_path / "parts", split_by="variety", jobs=1)
    assert holding(tmp_path / "parts", "Beogradu") == []
