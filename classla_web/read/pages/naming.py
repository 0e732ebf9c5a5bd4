"""What an element's tag, classes and id say about it. A few of the names are South Slavic, as some sites' are."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from classla_web.read.pages.blocks import Element, has_hiding_style, is_hiding_class, words_of

TEASER = "teaser"  # under the headline it is this text's lead, and elsewhere another's
# These name a paid text, or the appeal in its place, and stand in the address that the appeal leads to.
OFFER = re.compile(
    r"abonament|donat|login|membership|naro[cč]ni|pay ?wall|pre[dt]plat|reg ?wall|subscri|support us"
    r"|(?:article|content) locked|locked (?:article|content)|(?:piano|premium) (?:box|offer|wall)"
)

_CLUTTER_TAGS = frozenset(["aside", "button", "figcaption", "footer", "legend", "menu", "nav"])
_CLUTTER_ARIA = frozenset(["banner", "complementary", "contentinfo", "menu", "navigation", "search"])
_CLUTTER = re.compile(
    r"advert|akismet|breadcrumb|byline|captcha|caption|consent|cookie|copyright|disclaimer|disclosure"
    r"|dropdown|footer|gdpr|kolacic|modal|navbar|navigation|newsletter|no ?comments|outbrain|pagination|piskotk|popup"
    r"|postprofile|povezan|recommend|related|share(?!point)|sharing|sidebar|signature|signup|sponsor|taboola|toolbar"
    r"|comments? ?(?:closed|form|not(?:es|ice)|policy|rules)|\bopis slike|podnapis|potpis|nadpis snimka"
    r"|\b(?:image|img|[fp]h?oto|pic|picture|slika) ?(?:author|desc\w*|label|legend|opis|source|title)\b"
    r"|userinfo|\b(?:bio|btn|credits?|cta|foot|izbornik|men[iu]|nav|pager|popular|reklama|respond|sig|trending)\b"
)
_DOUBTFUL = re.compile(
    r"banner|metadata|paywall|pretplat|social|subscri|\b(?:ad[sv]?|aside|authors?|buttons?|contact|date|hidden|login"
    r"|(?:article|entry|post) info|meta|oglasi?|print|promo|rating|search|tags?|tools|utility|widgets?)\b"
)
_DIALOG = re.compile(
    r"consent|cookie|gdpr|kolaci[cn]|piskotk|biskvitk"
    r"|\bcc window|cmpbox|\bqc cmp|didomi|iubenda cs|onetrust|usercentrics"  # the makers of such dialogs
)
_ABOUT_COOKIES = re.compile(r"policy|politika|declaration|recipe|\bpage\b")
_PICTURE_TEXT = re.compile(r"\b(?:gallery|image|img|[fp]h?oto|pic|picture|slika) ?(?:desc\w*|te?xt)\b")
_TEASER = re.compile("teaser|excerpt")
_COMMENTS = re.compile(r"comment(?!ar)|komm?entar|disqus|\b(?:repl(?:y|ies)|answers?)\b")
_BODY = re.compile(r"\b(?:article|entry|post|story|message|news) ?(?:body|content|text)\b")
_LEAD = re.compile(r"\b(?:lead|lede|intro|standfirst|summary|abstract|subtitle|uvod|podnaslov|sazetak|povzetek)\b")
# Such classes tell what an element has, is about or was made with, not what it is.
_INCIDENTAL = re.compile(
    r"(?<!\S)(?:(?:has|with|no|not|is|js)[-_A-Z]|(?:tag|category|format|hidden|elementor|comment-author)-|[^\s:]*+:)\S*"
    r"|(?:--|-hidden)\S*"
)


class Role(Enum):
    NONE = auto()
    BODY = auto()
    LEAD = auto()
    COMMENTS = auto()
    CLUTTER = auto()
    DIALOG = auto()  # clutter that is never the text, however long


class Naming(NamedTuple):
    role: Role
    doubts: frozenset[str] = frozenset()  # words that mean clutter, unless the page uses them for its text
    is_offer: bool = False


_PLAIN = Naming(Role.NONE)
APART = (Role.COMMENTS, Role.CLUTTER)


def naming_of(element: Element) -> Naming:
    tag, attributes = element.tag, element.attributes
    if tag == "dialog" or attributes.get("role") in ("alertdialog", "dialog") or "aria-modal" in attributes:
        return Naming(Role.DIALOG)
    if tag in _CLUTTER_TAGS or attributes.get("data-elementor-type") in ("footer", "header", "popup"):
        return Naming(Role.CLUTTER)
    if tag in ("form", "noscript"):
        return Naming(Role.NONE, frozenset([tag]))
    if not attributes or tag in ("html", "body"):
        return _PLAIN
    if has_hiding_style(attributes) or attributes.get("role") in _CLUTTER_ARIA:
        return Naming(Role.CLUTTER)
    if attributes.get("itemprop") == "articleBody":
        return Naming(Role.BODY)
    return _by_names(attributes.get("id", "")[:100], attributes.get("class", "")[:300])


def is_picture_text(element: Element) -> bool:
    """Such a name stands on a caption, and also on a whole section that is laid out beside a picture."""
    return _PICTURE_TEXT.search(words_of(element.attributes.get("class", "")[:100])) is not None


@lru_cache(1 << 14)
def _by_names(id_: str, classes: str) -> Naming:
    names = [id_, *_INCIDENTAL.sub("", classes).split()]
    return _by_words(words_of(" ".join(names)), words_of(" ".join(names[:3])), is_hiding_class(classes))


@lru_cache(1 << 14)  # names that differ only in their numbers have the same words
def _by_words(words: str, first_words: str, is_hidden: bool) -> Naming:
    if _DIALOG.search(words) and not _ABOUT_COOKIES.search(words):
        return Naming(Role.DIALOG)
    patterns = (_CLUTTER, Role.CLUTTER), (_COMMENTS, Role.COMMENTS), (_BODY, Role.BODY), (_LEAD, Role.LEAD)
    role = next((role for pattern, role in patterns if pattern.search(words)), Role.NONE)
    doubts = _DOUBTFUL.findall(first_words)  # later classes tell details
    if is_hidden:
        doubts.append("hidden")
    if _TEASER.search(words):
        doubts.append(TEASER)
    return Naming(role, frozenset(doubts), OFFER.search(words) is not None)
