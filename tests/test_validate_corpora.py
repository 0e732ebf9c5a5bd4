import gzip
import json
import shutil

import pytest
from format_samples import CATS, SOFIA, hostile_texts, write_corpus

from classla_web import validate
from classla_web.errors import ClasslaWebError

SHARDS = [
    "sketch/00002.vert.gz",
    "cwb/00002.vrt.gz",
    "jsonl/00002.jsonl.gz",
    "conllu/00002.conllu.gz",
    "rejected/00002.jsonl.gz",
    "catalogue/00002.jsonl.gz",
]


@pytest.fixture
def corpus(tmp_path):
    return write_corpus(tmp_path, [[CATS], [], [SOFIA]])


def found(corpus):
    return [(str(fault.file.relative_to(corpus)), fault.line, fault.kind) for fault in validate(corpus).faults]


def edit_shard(path, old, new):
    data = gzip.decompress(path.read_bytes())
    assert old.encode() in data
    path.write_bytes(gzip.compress(data.replace(old.encode(), new.encode(), 1)))


def edit_manifest(corpus, change):
    manifest = json.loads((corpus / "manifest.json").read_text())
    change(manifest)
    (corpus / "manifest.json").write_text(json.dumps(manifest))


def test_a_sound_corpus(corpus):
    validation = validate(corpus)
    assert (validation.faults, validation.ok, validation.tokens, validation.texts) == ([], True, 7, 2)


def test_hostile_text_is_no_fault_and_no_warning(tmp_path):
    validation = validate(write_corpus(tmp_path, [hostile_texts(1)]))
    assert validation.faults == []
    assert set(validation.warning_counts) <= {"locale"}


def test_only_the_formats_of_the_manifest_are_needed(tmp_path):
    assert found(write_corpus(tmp_path, [[CATS]], formats=["jsonl"])) == []


@pytest.mark.parametrize(
    "name", [*SHARDS, "sketch/registry/web_bg", "sketch/subcorpora.txt", "cwb/registry/web_bg", "cwb/encode.sh"]
)
def test_a_missing_file(corpus, name):
    (corpus / name).unlink()
    assert (name, 0, "missing_file") in found(corpus)


@pytest.mark.parametrize("name", SHARDS)
def test_a_truncated_shard(corpus, name):
    (corpus / name).write_bytes((corpus / name).read_bytes()[:-4])
    assert (name, 0, "unreadable") in found(corpus)


def test_a_shard_without_bytes_would_stop_gzip(corpus):
    (corpus / "cwb/00001.vrt.gz").write_bytes(b"")
    assert found(corpus) == [("cwb/00001.vrt.gz", 0, "missing_file")]


def test_a_stray_shard_would_be_indexed(corpus):
    shutil.copy(corpus / "cwb/00000.vrt.gz", corpus / "cwb/00003.vrt.gz")
    assert found(corpus) == [("cwb/00003.vrt.gz", 0, "stray_shard")]


def test_a_fault_inside_a_shard_has_its_line(corpus):
    edit_shard(corpus / "sketch/00002.vert.gz", "\tPUNCT", "")
    assert found(corpus) == [("sketch/00002.vert.gz", 6, "column_count")]


def test_a_lost_token_is_traced_to_its_shard(corpus):
    edit_shard(corpus / "cwb/00002.vrt.gz", ".\t.-z\tpunct\tPUNCT\t|\t2\t.\n", "")
    assert [fault.problem for fault in validate(corpus).faults] == [
        "tokens: 6 here, but 7 in manifest.json",
        "tokens: 1 here, but 2 in sketch/00002.vert.gz",
    ]


@pytest.mark.parametrize(("old", "new"), [("{", "["), ('"url"', '"link"'), ('"София."', "null")])
def test_a_bad_row(corpus, old, new):
    edit_shard(corpus / "jsonl/00002.jsonl.gz", old, new)
    assert ("jsonl/00002.jsonl.gz", 1, "bad_row") in found(corpus)


def test_rejects_are_counted_by_reason(corpus):
    edit_shard(corpus / "rejected/00000.jsonl.gz", "short", "long")
    assert found(corpus) == [("rejected", 0, "count")] * 2


def test_kept_and_rejected_add_up_to_the_input(corpus):
    edit_manifest(corpus, lambda manifest: manifest["counts"].update(documents=6))
    assert found(corpus) == [("manifest.json", 0, "count")]


@pytest.mark.parametrize(
    "change", [{"shards": "many"}, {"shards": 10**12}, {"counts": []}, {"settings": {"lang": "bg", "to": ["x"]}}]
)
def test_a_damaged_manifest(corpus, change):
    edit_manifest(corpus, lambda manifest: manifest.update(change))
    with pytest.raises(ClasslaWebError, match=r"manifest\.json: damaged"):
        validate(corpus)
