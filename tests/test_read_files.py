import bz2
import gzip
import io
import itertools
import lzma
import tarfile
import zipfile

import pytest
from crawls import EXAMPLE, many_docs, rows, run, saved
from xopen import xopen

import classla_web
from classla_web import ClasslaWebError

CRAWL = many_docs(40).encode()
IDS = [f"d{number}" for number in range(40)]


def zstd(content):
    buffer = io.BytesIO()
    with xopen(buffer, "wb", format="zst", threads=0) as file:
        file.write(content)
    return buffer.getvalue()


def zipped(content, **others):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in {"release/crawl.xml": content, **others}.items():
            archive.writestr(name, member)
    return buffer.getvalue()


def tarred(content):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        entry = tarfile.TarInfo("./crawl.xml")
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


PACKERS = [gzip.compress, lzma.compress, bz2.compress, zstd, zipped, tarred]


def ids(*inputs):
    return [document.attributes["source_id"] for document, _ in classla_web.read_documents(inputs)]


@pytest.mark.parametrize("pack", [*PACKERS, lambda content: zipped(gzip.compress(content))])
def test_compression_is_known_by_content(tmp_path, pack):
    assert ids(saved(tmp_path / "crawl.bin", pack(CRAWL))) == IDS


@pytest.mark.parametrize("pack", PACKERS)
@pytest.mark.parametrize("share", [0.05, 0.6, 0.99])
def test_a_truncated_archive_fails_loudly(tmp_path, pack, share):
    packed = pack(CRAWL)
    with pytest.raises(ClasslaWebError, match=r"cut\.bin.*truncated or damaged"):
        ids(saved(tmp_path / "cut.bin", packed[: int(len(packed) * share)]))


@pytest.mark.parametrize("pack", [bytes, lzma.compress, zipped])
def test_stdin(tmp_path, pack):
    assert run("build", "-", "--lang", "bg", "-o", tmp_path / "c", stdin=pack(CRAWL)).exit_code == 0
    assert [row["source_id"] for row in rows(tmp_path / "c")] == IDS


def test_a_folder_is_read_in_order_without_its_notes_and_hidden_files(tmp_path, caplog):
    saved(tmp_path / "b/deep/2.xml.gz", gzip.compress(b'<doc id="second">\n</doc>'))
    saved(tmp_path / "a.zip", zipped(b'<doc id="first">\n</doc>', **{"README.txt": "About", "__MACOSX/._a": "x"}))
    saved(tmp_path / ".git/3.xml", b'<doc id="hidden">\n</doc>')
    assert ids(tmp_path, tmp_path / "a.zip") == ["first", "second"]
    assert "README.txt" in caplog.text


@pytest.mark.parametrize("content", [b"", b"<corpus>\n</corpus>\n", b"\x00\x01\x02", b"hello"], ids=range(4))
def test_an_input_without_documents_fails_and_leaves_nothing(tmp_path, content):
    result = run("build", EXAMPLE, saved(tmp_path / "none.xml", content), "--lang", "bg", "-o", tmp_path / "c")
    assert result.exit_code == 1
    assert "none.xml: no documents found" in result.stderr
    assert not (tmp_path / "c").exists()


def test_a_file_in_another_encoding_fails_with_the_remedy(tmp_path):
    result = run(
        "build", saved(tmp_path / "old.xml", CRAWL.decode().encode("cp1251")), "--lang", "bg", "-o", tmp_path / "c"
    )
    assert result.exit_code == 1
    assert "old.xml:1: line 3 is not UTF-8; name the encoding, as in --encoding" in result.stderr
    assert not (tmp_path / "c").exists()


def test_a_missing_input_is_named(tmp_path):
    with pytest.raises(ClasslaWebError, match=r"absent\.xml: no such file"):
        ids(tmp_path / "absent.xml")


def test_archives_may_not_nest_without_end(tmp_path):
    with pytest.raises(ClasslaWebError, match="nest more than 3"):
        ids(saved(tmp_path / "n.zip", zipped(zipped(zipped(zipped(CRAWL))))))


def test_a_decompression_bomb_is_refused(tmp_path):
    bomb = zstd(CRAWL) + zstd(b" " * (1 << 24)) * 20
    with pytest.raises(ClasslaWebError, match="expands over 1000 times"):
        ids(saved(tmp_path / "bomb.zst", bomb))


def test_damage_to_any_byte_of_a_zip_is_harmless_or_reported(tmp_path):
    with zipfile.ZipFile(tmp_path / "sound.zip", "w") as archive:
        archive.writestr(zipfile.ZipInfo("я.txt"), "текст")
    sound = (tmp_path / "sound.zip").read_bytes()
    for place, byte in itertools.product(range(len(sound)), (b"\0", b"\xff")):
        damaged = saved(tmp_path / "damaged.zip", sound[:place] + byte + sound[place + 1 :])
        try:
            assert [document.text for document, _ in classla_web.read_documents(damaged)] == ["текст"]
        except classla_web.ClasslaWebError as error:
            assert "damaged.zip" in str(error)
