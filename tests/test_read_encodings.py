"""Content, transfer and character encodings of fetched pages."""

import gzip
import zlib

import brotli
import pytest
from crawls import bulgarian, saved

import classla_web
from classla_web.io.files import zstd

TEXT = bulgarian(1)
PAGE = f"<html><body><p>{TEXT}</p></body></html>".encode()
CROATIAN = "Čim je počela kiša, đaci su požurili u školsku knjižnicu, gdje će čitati dok se vrijeme ne popravi."


def read(tmp_path, body, *headers, content_type="text/html"):
    http = "\r\n".join(["HTTP/1.1 200 OK", f"Content-Type: {content_type}", *headers, "", ""]).encode() + body
    head = (
        "WARC/1.0\r\nWARC-Type: response\r\nWARC-Date: 2021-07-18T09:00:00Z\r\nWARC-Target-URI: http://a.example/\r\n"
        f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(http)}\r\n\r\n"
    )
    ((document, fault),) = classla_web.read_documents(saved(tmp_path / "a.warc", head.encode() + http + b"\r\n\r\n"))
    assert document.attributes["crawl_date"] == "2021-07-18"
    return fault.reason if fault else document.text


def chunked(body):
    chunks = (body[start : start + 171] for start in range(0, len(body), 171))
    return b"".join(b"%X;x=1\r\n%b\r\n" % (len(chunk), chunk) for chunk in chunks) + b"0\r\nExpires: 0\r\n\r\n"


COMPRESSORS = [
    ("GZip", gzip.compress),
    ("x-gzip", lambda body: gzip.compress(body[:99]) + gzip.compress(body[99:])),
    ("Deflate", zlib.compress),
    ("deflate", lambda body: zlib.compress(body, wbits=-15)),
    ("BR", lambda body: brotli.compress(body, quality=1)),
    ("zstd", lambda body: zstd.compress(body[:99]) + zstd.compress(body[99:])),
    ("gzip, br", lambda body: brotli.compress(gzip.compress(body))),
]


@pytest.mark.parametrize(("name", "compress"), COMPRESSORS)
def test_every_content_and_transfer_encoding(tmp_path, name, compress):
    header, body = f"content-encoding: {name}", compress(PAGE)
    assert read(tmp_path, body, header) == TEXT
    assert read(tmp_path, chunked(body), "Transfer-Encoding: Chunked", header) == TEXT
    assert read(tmp_path, chunked(body), f"TRANSFER-ENCODING: {name}, CHUNKED") == TEXT
    assert read(tmp_path, PAGE, header, "Transfer-Encoding: chunked") == TEXT  # decoded by the crawler
    assert read(tmp_path, body[:-30], header) == "broken"
    assert read(tmp_path, compress(b" " * 11_000_000), header) == "too_large"


def test_missing_unknown_and_damaged_encodings(tmp_path):
    assert read(tmp_path, gzip.compress(PAGE)) == TEXT
    assert read(tmp_path, PAGE, "Content-Encoding: UTF-8") == TEXT
    assert read(tmp_path, zlib.compress(PAGE), "Content-Encoding: compress") == "broken"
    assert read(tmp_path, chunked(PAGE)[:400], "Transfer-Encoding: chunked") == "broken"
    assert read(tmp_path, chunked(PAGE).replace(b"AB;", b"A0;"), "Transfer-Encoding: chunked") == "broken"


@pytest.mark.parametrize("label", ["utf-8", "iso-8859-1", "iso-8859-2", "windows-1250", "windows-1251", "nonsense"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((CROATIAN, encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1250", "iso8859-2")),
        *((TEXT, encoding) for encoding in ("utf-8", "cp1251", "iso8859-5")),
        ("Samo je jedno slovo u ovoj recenici izvan ASCII-ja, a to je ž.", "utf-8"),
    ],
    ids=lambda value: value[:9],
)
def test_a_page_gives_its_true_text_whatever_its_labels(tmp_path, text, encoding, label):
    page = f'<html><head><meta charset="{label}"></head><body><p>{text}</p></body></html>'.encode(encoding)
    assert read(tmp_path, page, content_type=f"text/html; charset={label}") == text


def test_a_page_cut_inside_a_character_keeps_its_text(tmp_path):
    assert read(tmp_path, PAGE + "<!-- я".encode()[:-1]) == TEXT
