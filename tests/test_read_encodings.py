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


ENCODED = [
    *((CROATIAN, encoding) for encoding in ("utf-8", "windows-1250", "iso-8859-2")),
    *((TEXT, encoding) for encoding in ("utf-8", "windows-1251", "iso-8859-5")),
]


def page_of(text, encoding, label=""):
    meta = f'<meta charset="{label}">' if label else ""
    return f"<html><head>{meta}</head><body><p>{text}</p></body></html>".encode(encoding)


@pytest.mark.parametrize(("text", "encoding"), ENCODED, ids=lambda value: value[:12])
def test_a_rightly_labelled_page_outlasts_any_stray_byte(tmp_path, text, encoding):
    for byte in (0x00, 0x81, 0x8D, 0x98, 0xA9, 0xC4, 0xD0, 0xE2, 0xFF):
        for place in (b"<html>", b"</head>", b"</body>"):
            stray = b"<!-- %c -->%b" % (byte, place)
            assert read(tmp_path, page_of(text, encoding, encoding).replace(place, stray)) == text
            unlabelled = page_of(text, encoding).replace(place, stray)
            assert read(tmp_path, unlabelled, content_type=f"text/html; charset={encoding}") == text


@pytest.mark.parametrize("label", ["", "nonsense"])
@pytest.mark.parametrize(("text", "encoding"), ENCODED, ids=lambda value: value[:12])
def test_a_page_without_a_label_is_judged_by_its_bytes(tmp_path, text, encoding, label):
    assert read(tmp_path, page_of(text, encoding, label)) == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_overrules_the_labels(tmp_path, encoding):
    page = page_of(CROATIAN, encoding, "windows-1250")
    assert read(tmp_path, page, content_type="text/html; charset=iso-8859-1") == CROATIAN


@pytest.mark.parametrize("start", [b"%PDF-1.4", b"\r\n%PDF-1.7", b"{\\rtf1", b"PK\x03\x04", b"GIF89a", b"%!PS-Adobe"])
@pytest.mark.parametrize("content_type", ["text/html", "text/plain"])
def test_a_download_is_no_page_whatever_the_server_says(tmp_path, start, content_type):
    assert read(tmp_path, start + f"\n({CROATIAN})".encode(), content_type=content_type) == "no_page"


@pytest.mark.parametrize("place", [b"<html>", b"<meta", b"<body>", b"<p>", b"</body>"])
def test_a_stray_byte_between_tags_is_no_paragraph(tmp_path, place):
    assert read(tmp_path, page_of(TEXT, "utf-8", "utf-8").replace(place, b"\xa9" + place)) == TEXT


def test_a_page_cut_inside_a_character_keeps_its_text(tmp_path):
    assert read(tmp_path, PAGE + "<!-- я".encode()[:-1]) == TEXT
