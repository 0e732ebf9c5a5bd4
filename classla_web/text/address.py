"""URLs: their domain, what two spellings of one share, and the form in which one may be published."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from os.path import commonprefix
from typing import Any
from urllib.parse import unquote, urlsplit
from zlib import crc32

from classla_web.text.normalize import normalize

Change = tuple[int, int, str]  # a start and an end in a text, and what stands there instead

# The `@2x` of an image's name is no host.
EMAIL = re.compile(r"(?<![\w.+%-])(?:[\w.+-]|%(?!40|2540))++(?:@|%(?:25)?40)(?!\dx\.)(?:[\w-]++\.)+[^\W\d_]{2,}+")
# A sentence's own punctuation ends one.
URL_IN_TEXT = re.compile(r"(?:(?:https?|s?ftps?)://|www\.[\w.-]{1,253}+[/?])[^\s<>\"]*[\w/=%]", re.IGNORECASE)

_SITE = re.compile("https?://[^/?#]*")
_LOGIN = re.compile(r"^((?:[a-z][a-z0-9+.-]*:)?//)?[^/?#]*@", re.IGNORECASE)
_SESSION_IN_PATH = re.compile(r"/\((?:[A-Z]\([\w-]+\))+\)")  # ASP.NET's
_PARAMETER = re.compile(r"(&amp;|[?&;#])")
# Names of parameters, in lower case without separators. The first are secret whatever their value.
_SECRET_NAME = re.compile(
    r"(?:token|secret|passw(?:or)?d|pwd|lozinka|geslo|parola|jwt|apikey|access?key|authkey|authcode|signature"
    r"|credential|sess(?:ion)?(?:id|key)?|oscsid|zenid|cfid|e?mail|emailaddress)$|^(?:pass|pw|auth|otp|aspsession.*)$"
)
_SESSION_NAME = re.compile("(?:php)?sid")  # or, with a number, a story's id
_VAGUE_NAME = re.compile("s|key|code|sig|ticket|nonce|wpnonce|state|authorization")
_RANDOM = re.compile(
    r"(?=.*\d)(?=.*[A-Za-z])(?:[A-Za-z\d]{16,}|(?=.*[A-Z])(?=.*[a-z])[\w.=-]{24,}|[\da-f-]{36})", re.ASCII
)
_WEB_TOKEN = re.compile(r"eyJ[\w-]{8,}\.eyJ")
_MOST_NESTED = 3
_UNDECODED = re.compile("[\udc80-\udcff]")


def domain_of(url: str) -> str:
    """The host in lower case and in Unicode, without `www.`; empty if the URL has none."""
    url = url.strip()
    site = _SITE.match(url)
    return _domain_of(site[0] if site else url)


@lru_cache(maxsize=1 << 12)
def _domain_of(url: str) -> str:
    try:
        host = urlsplit(url if "//" in url.partition("?")[0][:16] else f"//{url}").hostname or ""
    except ValueError:
        return ""
    labels = unquote(host).lower().strip(".").removeprefix("www.").split(".")
    return normalize(".".join(map(_in_unicode, labels)))


def with_parents(domain: str) -> Iterator[str]:
    while domain:
        yield domain
        domain = domain.partition(".")[2]


def tld_of(domain: str) -> str:
    rest, _, last = domain.rpartition(".")
    return last if rest and last[:1].isalpha() else ""  # an IP address has none


def _in_unicode(label: str) -> str:
    if label.startswith("xn--") and len(label) < 64:
        with suppress(UnicodeError):
            return label[4:].encode().decode("punycode").encode().decode()
    return label


def canonical_url(url: str) -> str:
    """What two spellings of one address share: no scheme, `www.`, port, secret, anchor, final slash or escapes."""
    url = public_url(url.strip())
    page, _, fragment = re.sub(r"^(?:[^/?#]*//)?[^/?#]*", "", url).partition("#")
    if fragment.startswith(("!", "/")) and fragment.strip("!/"):  # not a place on a page, but a page of an app
        page = f"{page.rstrip('/')}#{fragment}"
    # Escapes of a legacy encoding stay escapes, as they are what tells such pages apart.
    page = _UNDECODED.sub(lambda byte: f"%{ord(byte[0]) & 0xFF:X}", unquote(page, errors="surrogateescape"))
    return domain_of(url) + normalize(page).rstrip("/")


def public_url(url: str, depth: int = 0) -> str:
    """Without a login, session tokens, keys, e-mail addresses and local folders. All else stays as it is spelt."""
    if url[:5].lower() == "file:":
        return "file:///" + re.split(r"[/\\]", url[5:])[-1]
    if not may_hold_secrets(url):
        return url
    start, *rest = _PARAMETER.split(_SESSION_IN_PATH.sub("", _LOGIN.sub(r"\1", url)))
    kept, freed = [start], ""
    for separator, parameter in zip(rest[::2], rest[1::2], strict=True):
        if _is_secret(parameter, depth):
            freed = separator if separator in "?#" else freed
        else:
            kept += [freed if freed and separator != "#" else separator, parameter]
            freed = ""
    # Sixteen bits keep two people's pages apart, and are too few to name anyone.
    return EMAIL.sub(lambda email: f"hidden-{crc32(unquote(email[0]).lower().encode()) & 0xFFFF:04x}", "".join(kept))


def without_secrets(text: str) -> str:
    """Running text with each of its URLs made public."""
    if "/" in text and may_hold_secrets(text):
        return URL_IN_TEXT.sub(lambda url: public_url(url[0]), text)
    return text


def secrets_in(text: str) -> list[Change]:
    """The changes that `without_secrets` makes, each cut down to the stretch of its URL that differs."""
    changes = []
    for url in URL_IN_TEXT.finditer(text) if "/" in text and may_hold_secrets(text) else ():
        if (public := public_url(url[0])) != url[0]:
            head = len(commonprefix([url[0], public]))
            tail = len(commonprefix([url[0][:head:-1], public[head:][::-1]]))
            changes.append((url.start() + head, url.end() - tail, public[head : len(public) - tail]))
    return changes


def public_attributes(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Any value may hold a URL: a page without a title often gets its address for one."""
    return {
        name: (public_url if name in ("url", "domain") or value.startswith("file:/") else without_secrets)(value)
        if isinstance(value, str)
        else value
        for name, value in attributes.items()
    }


def may_hold_secrets(text: str) -> bool:
    return "=" in text or "@" in text or "%40" in text or "%2540" in text or "/(" in text


def _is_secret(parameter: str, depth: int) -> bool:
    spelt, has_value, value = parameter.partition("=")
    name, value = re.sub(r"[\W_]", "", unquote(spelt).lower()), unquote(value)
    return bool(has_value) and bool(
        _SECRET_NAME.search(name)
        or (_SESSION_NAME.fullmatch(name) and (len(value) >= 16 or re.search("[A-Za-z]", value)))
        or (_VAGUE_NAME.fullmatch(name) and _RANDOM.fullmatch(value[:200]))
        or _WEB_TOKEN.match(value)
        or EMAIL.search(value)
        or (depth < _MOST_NESTED and public_url(value, depth + 1) != value and "/" in value)  # as in ?next=URL
    )
