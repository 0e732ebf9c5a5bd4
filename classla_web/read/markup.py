"""Undoes the escapes and markup that are left in what should be plain text.

Each kind must show itself beyond doubt first, as prose may mention a tag or hold a backslash.
"""

import html
import re
from html.entities import html5

_REFERENCE = re.compile(r"&(#?\w{1,32};)")

_QUOTED_LETTERS = re.compile(r"(?:=[C-F][0-9A-F](?:(?:=\r?\n)?=[89AB][0-9A-F]){1,3})+")
_QUOTED = re.compile(r"(?:=[89A-F][0-9A-F]|=(?:0[9AD]|2[0-9A-F]|3[A-F]))+")
_SOFT_BREAK = re.compile(r"=\r?\n")

# Not `da\ne`, nor a quoted or free-standing `\n`.
_ESCAPED_LINE_END = re.compile(r"""(?<=[.!?…])\\[rn]|(?<![\\"'„“(])\\n(?=[^\sa-zčćđšž"'”“),.])""")
_PATH_OR_ESCAPE = re.compile(r"(\b[A-Z]:(?:\\(?!n[^a-z])[\w.-]+)+)|\\([rnt\"])")
_CODE_POINTS = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
_ESCAPED = {"r": "", "n": "\n", "t": " ", '"': '"'}

_HTML_BLOCKS = "blockquote|center|div|figcaption|figure|h[1-6]|li|ol|p|pre|table|tbody|td|th|thead|tr|ul"
_HTML_INLINE = "a|abbr|b|big|cite|code|del|em|font|i|iframe|ins|mark|o:p|s|small|span|strike|strong|sub|sup|u"
_HTML_TAG = re.compile(
    rf"(?i)<(?P<end>/?)(?P<name>(?P<block>br|hr|{_HTML_BLOCKS})|img|{_HTML_INLINE})"
    r"""(?P<rest>(?:\s++[\w:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++))*+\s*+/?)>"""
)
_HTML_UNSHOWN = re.compile(r"(?is)<!--(?:(?!<!--).)*?-->|<(script|style)\b(?:(?!<\1).)*?</\1>")
_ENCLOSING = re.compile(r"""(?m)(?:[^\s"'„“(]|[.!?] |^\s?)</\w|<\w[^<>]*=""")
_BREAK = r"</?(?:[bh]r\s*/?|p)>"
_BREAK_IN_USE = re.compile(rf"(?im)(?:[^\s\"'„“(]|[.!?] ){_BREAK}|^<[bh]r\s*/?>|{_BREAK}(?:[\w<]|\s*$)")
_LINE_BREAK, _MANY_BREAKS = re.compile(r"(?i)<br\s*/?>"), 3

# phpBB adds a post's code to each tag, as in [b:1x2y3z].
_BBCODE = re.compile(r"(?i)\[(?P<end>/?)(?P<name>[a-z][a-z\d_-]*+|\*)(?:[=: ][^\[\]\n]{0,500}+)?\]")
_BBCODE_MEDIA = re.compile(r"(?i)\[(attach\w*|embed|img|media|video|youtube)\b[^\[\]]*+\][^\[\]]*+\[/\1[^\[\]]*+\]")
# Not every shortcode is closed, and a post may be cut off.
_SURELY_BBCODE = re.compile(
    r"""(?i)\[(?:(?:color|font|quote|size|url)=|(?:vc|et_pb|fusion)_\w|[a-z][\w-]*+ [a-z_-]++=["'“”„″])"""
)
_BBCODE_BLOCKS = {"*", "caption", "center", "code", "li", "list", "quote", "spoiler", "td", "th", "tr"}

_WIKI_SIGN = re.compile(r"(?m)\[\[[^\W\d][^\[\]\n]*+\]\]|'''[^'\n]++'''|^==++[^=\n]++==+ *$|</ref>|\{\{[\w ]++\s*+\|")
_WIKI_HEADING = re.compile(r"(?m)^(==++) *+([^=\n]++)\1 *$")
_WIKI_LINK = re.compile(r"\[\[([^\[\]|]*+)(?:\|([^\[\]]*+))?\]\]")
_WIKI_UNSHOWN = re.compile(
    r"\{\{[^{}]*+\}\}|\{\|[^{}]*\|\}|<ref\b[^<>]*/>|<ref\b[^<>]*+>(?:[^<]|<(?!/?ref))*+</ref>|<references */>"
)
_WIKI_EXTERNAL_LINK = re.compile(r"\[https?://[^\s\[\]]*+ ?([^\[\]\n]*+)\]")
_WIKI_FORMAT = re.compile(r"(?m)'{2,5}|^==+ *|(?<!=)==++ *$|^[*#:;]+ *|__[A-Z]+__")
_WIKI_NAMESPACE = re.compile(r"[^\W\d]+:\S")  # a picture, a category or another language
_WIKI_DEPTH = 5

_MARKDOWN_LINK = re.compile(r"(!)?\[([^\[\]\n]*+)\]\((?:https?:/)?/[^\s()]*+\)")
_MARKDOWN_BOLD = re.compile(r"(?<![\w*])\*\*(?=\w)([^*\n]++)(?<!\s)\*\*(?![\w*])")
_MARKDOWN_HEADING = re.compile(r"(?m)^#{2,6} ")
_LEAST_SIGNS = 2


def without_markup(text: str) -> str:
    """Where a block or a line ended, there is a line end."""
    if "=" in text:
        text = _unquoted(text)
    if "\\" in text:
        text = _without_backslashes(text)
    text = unescape(unescape(text))  # many exports escape twice
    if _has_any(text, "[[", "''", "==", "{{") and len(_WIKI_SIGN.findall(text)) >= _LEAST_SIGNS:
        text = _without_wiki(text)
    elif _has_any(text, "[[", "==") and _WIKI_SIGN.search(text):
        text = _WIKI_HEADING.sub(r"\2", _WIKI_LINK.sub(_link_text, text))
    if _has_any(text, "](", "**", "## "):
        text = _MARKDOWN_LINK.sub(lambda link: "" if link[1] else link[2], text)
        text = _MARKDOWN_HEADING.sub("", _MARKDOWN_BOLD.sub(r"\1", text))
    return without_bbcode(_without_html(text) if "<" in text else text)


def _has_any(text: str, *marks: str) -> bool:
    """One character is found many times faster than two."""
    return any(mark[0] in text and mark in text for mark in marks)


def unescape(text: str) -> str:
    """Unlike `html.unescape`, leaves a bare `&copy=1` in a URL alone."""
    return _REFERENCE.sub(_referenced, text) if "&" in text else text


def _referenced(reference: re.Match[str]) -> str:
    return html.unescape(reference[0]) if reference[1][0] == "#" else html5.get(reference[1], reference[0])


def _unquoted(text: str) -> str:
    """Quoted-printable UTF-8. `quopri` would also take the `=42` of a URL for a letter."""
    unquoted_letters = len(text) - len(text.encode("ascii", "ignore"))
    if len(_QUOTED_LETTERS.findall(text)) < max(_LEAST_SIGNS, unquoted_letters):
        return text
    return _QUOTED.sub(_quoted_characters, _SOFT_BREAK.sub("", text))


def _quoted_characters(run: re.Match[str]) -> str:
    try:
        return bytes.fromhex(run[0].replace("=", "")).decode()
    except UnicodeDecodeError:
        return run[0]


def _without_backslashes(text: str) -> str:
    if text.isascii() and len(_CODE_POINTS.findall(text)) >= _LEAST_SIGNS:
        text = _CODE_POINTS.sub(
            lambda run: bytes.fromhex(run[0].replace("\\u", "")).decode("utf-16-be", "replace"), text
        )
    if "\n" in text.strip() or not _ESCAPED_LINE_END.search(text):
        return text
    return _PATH_OR_ESCAPE.sub(lambda found: found[1] or _ESCAPED[found[2]], text)


def _closed(tags: re.Pattern[str], text: str) -> set[str]:
    """The names that stand in both a start tag and an end tag."""
    seen = {(tag["end"], tag["name"].lower()) for tag in tags.finditer(text)}
    return {name for end, name in seen if end and ("", name) in seen}


def _without_html(text: str) -> str:
    # In use, a tag touches the text that it encloses: `<p> opens and </p> closes` only mentions two.
    names = _closed(_HTML_TAG, text) if _ENCLOSING.search(text) else set()
    if names or _BREAK_IN_USE.search(text) or len(_LINE_BREAK.findall(text)) >= _MANY_BREAKS:
        names |= {"br", "hr", "p"}

    def replacement(tag: re.Match[str]) -> str:
        name = tag["name"].lower()
        if name in names or (name == "img" and "=" in tag["rest"]):
            return "\n" if tag["block"] else ""
        return tag[0]

    return _HTML_TAG.sub(replacement, _HTML_UNSHOWN.sub("", text))


def without_bbcode(text: str) -> str:
    """Also without the shortcodes of WordPress, which are written alike."""
    if "[" not in text or not ("[/" in text or _SURELY_BBCODE.search(text)):
        return text
    names = _closed(_BBCODE, text)

    def replacement(tag: re.Match[str]) -> str:
        name = tag["name"].lower()
        if name in names or (names and name == "*") or _SURELY_BBCODE.match(tag[0]):
            return "\n" if name in _BBCODE_BLOCKS else ""
        return tag[0]

    return _BBCODE.sub(replacement, _BBCODE_MEDIA.sub("", text))


def _without_wiki(text: str) -> str:
    for _ in range(_WIKI_DEPTH):  # from the inside out
        text = _WIKI_LINK.sub(_link_text, _WIKI_UNSHOWN.sub("", text))
    return _WIKI_FORMAT.sub("", _WIKI_EXTERNAL_LINK.sub(r"\1", text))


def _link_text(link: re.Match[str]) -> str:
    return "" if _WIKI_NAMESPACE.match(link[1]) else link[2] or link[1]
