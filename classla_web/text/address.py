"""The domain and top-level domain of a URL."""

import re
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from classla_web.text.normalize import normalize


def domain_of(url: str) -> str:
    """The host in lower case and in Unicode, without `www.`; empty if the URL has none."""
    url = url.strip()
    try:
        host = urlsplit(url if "//" in url.partition("?")[0][:16] else f"//{url}").hostname or ""
    except ValueError:
        return ""
    labels = unquote(host).lower().strip(".").removeprefix("www.").split(".")
    return normalize(".".join(map(_in_unicode, labels)))


def canonical_url(url: str) -> str:
    """What two spellings of one address share: no scheme, `www.`, port, fragment, final slash or escapes."""
    rest = re.sub(r"^(?:[^/?#]*//)?[^/?#]*", "", url.strip()).partition("#")[0]
    return domain_of(url) + normalize(unquote(rest)).rstrip("/")


def tld_of(domain: str) -> str:
    rest, _, last = domain.rpartition(".")
    return last if rest and last[:1].isalpha() else ""  # an IP address has none


def _in_unicode(label: str) -> str:
    if label.startswith("xn--") and len(label) < 64:
        with suppress(UnicodeError):
            return label[4:].encode().decode("punycode").encode().decode()
    return label
