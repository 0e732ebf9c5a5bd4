"""Small changes to one sound vertical file, each with the validator's verdict.

The same cases go through the validator and, where they are installed, through the real engines.
"""

from typing import NamedTuple

from vertical_decoders import Content

VERTICAL = b"""\
<text id="t1" title="Tea">
<s id="s1">
Hot\thot-a\tA
tea\ttea-n\tN
</s>
<s id="s2">
Yes\tyes-i\tI
<g/>
!\t!-z\tZ
<g/>
?\t?-z\tZ
</s>
</text>
<text id="t2" title="End">
<s id="s3">
Bye\tbye-i\tI
</s>
</text>
"""
SKETCH_REGISTRY = """\
PATH "./index/"
ENCODING "UTF-8"
DOCSTRUCTURE text
ATTRIBUTE word
ATTRIBUTE lempos
ATTRIBUTE tag
ATTRIBUTE lemma {
    DYNAMIC striplastn
    DYNLIB internal
    FUNTYPE i
    ARG1 "2"
    FROMATTR lempos
}
STRUCTURE text {
    ATTRIBUTE id
    ATTRIBUTE title
}
STRUCTURE s {
    ATTRIBUTE id
}
STRUCTURE g
"""
CWB_SCRIPT = """\
mkdir index registry
cwb-encode -c utf8 -xsB -f demo -d "$PWD/index" -R registry/demo \\
  -P lempos -P tag -S text:0+id+title -S s:0+id -0 g
cwb-makeall -r registry DEMO
"""
DECLARATIONS = {"sketch": SKETCH_REGISTRY, "cwb": CWB_SCRIPT}


class Case(NamedTuple):
    name: str
    old: bytes
    new: bytes
    sketch: str | None  # the kind of fault; None if the engine reads what is meant
    cwb: str | None
    line: int = 0
    word: str = "tea"  # what the second token is meant to be
    title: str = "Tea"  # what the first title is meant to be
    declared: tuple[str, str] = ("", "")  # a change to the registry or the script
    only: str | None = None  # the one dialect in which it means that
    visible: bool = True  # whether the damage shows in the declared columns and attributes

    def write(self, folder, dialect):
        assert self.old in VERTICAL
        assert self.declared[0] in DECLARATIONS[dialect]
        (folder / "demo").write_bytes(VERTICAL.replace(self.old, self.new, 1))
        (folder / "declaration").write_text(DECLARATIONS[dialect].replace(*self.declared))
        return folder / "demo", folder / "declaration"

    def meant(self):
        words = ["Hot hot-a A", "", "Yes yes-i I", "! !-z Z", "? ?-z Z", "Bye bye-i I"]
        return Content(
            [word.split() or [self.word, "tea-n", "N"] for word in words],
            {
                "text.id": [(0, 5, "t1"), (5, 6, "t2")],
                "text.title": [(0, 5, self.title), (5, 6, "End")],
                "s.id": [(0, 2, "s1"), (2, 5, "s2"), (5, 6, "s3")],
            },
        )


def word(name, written, sketch, cwb, meant=None, **more):
    data = written if isinstance(written, bytes) else written.encode()
    return Case(name, b"tea\t", data + b"\t", sketch, cwb, 4, word=meant or written, **more)


def title(name, written, sketch, cwb, meant, **more):
    return Case(name, b'"Tea"', written.encode(), sketch, cwb, 1, title=meant, **more)


def line(name, inserted, sketch, cwb, **more):
    return Case(name, b"tea\t", inserted + b"\ntea\t", sketch, cwb, 4, **more)


def twice(kind):
    return kind, kind


SOUND = twice(None)
CASES = [
    Case("unchanged", b"", b"", *SOUND),
    word("less-than", "<", *SOUND),
    word("heart", "<3", *SOUND),
    word("hashtag", "#tag", *SOUND),
    word("ampersand", "R&D", *SOUND),
    word("inner space", "green tea", *SOUND),
    word("control character", "te\x07a", *SOUND),
    word("numeric entity", "&#34;", *SOUND),
    word("literal entity", "&amp;", *SOUND, only="sketch"),
    word("decoded entity", "&lt;s&gt;", *SOUND, meant="<s>", only="cwb"),
    word("token like an undeclared tag", "<b>", *SOUND),
    word("token like a declared tag", "<s>", None, "lost_token"),
    word("token like glue", "<g/>", None, "lost_token"),
    word("token like a comment", "<!--", None, "lost_token"),
    word("token like a declaration", "<?xml", None, "lost_token"),
    word("comment token without -x", "<!--", *SOUND, declared=("-xsB", "-sB"), only="cwb"),
    word("outer space", "tea ", *twice("outer_space")),
    word("leading space", " tea", *twice("outer_space")),
    word("outer space without -B", "tea ", *SOUND, declared=("-xsB", "-xs"), only="cwb"),
    word("decomposed", "и\u0306", None, "not_nfc"),
    word("invalid UTF-8", b"te\xffa", *twice("encoding")),
    word("NUL", "te\0a", *twice("nul")),
    word("control under -C", "te\x07a", *twice("control_character"), declared=("-xsB", "-xsBC"), only="cwb"),
    word("longest CWB token", "x" * 4095, *SOUND),
    word("longest CWB token, escaped", "&amp;" * 4095, *SOUND, meant="&" * 4095, only="cwb"),
    word("token too long for CWB", "я" * 2048, None, "long_value"),
    word("token too long for both", "x" * 33_000, *twice("long_value")),
    word("line too long", "x" * 66_000, *twice("long_line"), only="cwb"),
    Case("empty column", b"tea\t", b"\t", None, "empty_column", 4, word=""),
    Case("missing column", b"tea-n\tN", b"tea-n", *twice("column_count"), 4),
    Case("extra column", b"tea-n\tN", b"tea-n\tN\tx", *twice("column_count"), 4, visible=False),
    Case("trailing tab", b"tea-n\tN", b"tea-n\tN\t", *SOUND),
    Case("bare lemma", b"tea-n", b"tea", *twice("lempos_suffix"), 4, only="sketch", visible=False),
    Case("CRLF", VERTICAL, VERTICAL.replace(b"\n", b"\r\n"), *SOUND),
    Case("no final line feed", VERTICAL, VERTICAL[:-1], *SOUND),
    Case("byte-order mark", b"<text", b"\xef\xbb\xbf<text", "byte_order_mark", None, 1),
    line("blank line", b"", *SOUND),
    line("blank line without -s", b"", *twice("blank_line"), declared=("-xsB", "-xB"), only="cwb"),
    line("comment", b"<!-- note -->", "comment", None),
    line("XML declaration", b'<?xml version="1.0"?>', "comment", None),
    line("undeclared tag", b'<gap reason="x"/>', *twice("undeclared_structure")),
    line("closing tag alone", b"</text>\n</text>", *twice("unopened_structure"))._replace(line=5),
    Case("indented tag", b'<s id="s2">', b'  <s id="s2">', "column_count", None, 6),
    Case("unfinished tag", b'<s id="s2">', b'<s id="s2"', "malformed_tag", "lost_token", 6),
    Case("missing closing tag", b"</text>\n", b"", *twice("unclosed_structure"), 1, only="cwb"),
    Case(
        "nesting", b"tea\ttea-n\tN", b'<s id="in">\ntea\ttea-n\tN\n</s>', *twice("unclosed_structure"), 2, visible=False
    ),
    Case("cut short", VERTICAL, VERTICAL[: VERTICAL.index(b"Bye")], *twice("unclosed_structure"), 14),
    Case("no tokens", b"</s>\n", b'</s>\n<s id="x">\n</s>\n', *twice("empty_structure"), 6, visible=False),
    Case(
        "glue that nests", b"", b"", *twice("unclosed_structure"), 8, declared=("-0 g", "-S g:0"), only="cwb"
    )._replace(visible=False),
    Case("glue as regions", b"", b"", *SOUND, declared=("-0 g", "-S g"), only="cwb"),
    Case("undeclared glue", b"", b"", *twice("undeclared_structure"), 8, declared=(" -0 g", ""), only="cwb"),
    title("raw markup in a value", '"a<b> & c/>"', *SOUND, "a<b> & c/>"),
    title("single quotes", """'a "b"'""", *SOUND, 'a "b"'),
    title("unquoted value", "Tea", *SOUND, "Tea"),
    title("empty value", '""', *SOUND, ""),
    title("lone backslash", r'"C:\tea"', *SOUND, r"C:\tea"),
    title("escaped quote", r'"a \"b\""', None, "malformed_tag", 'a "b"'),
    title("quote entity", '"&quot;a&quot;"', *SOUND, '"a"', only="cwb"),
    title("raw quote", '"a "b" c"', *twice("malformed_tag"), 'a "b" c'),
    title("final backslash", '"a\\"', "malformed_tag", None, "a\\"),
    title("space after a value", '"Tea "', *twice("outer_space"), "Tea "),
    title("space before a value", '" Tea"', "outer_space", None, " Tea"),
    title("title too long for CWB", f'"{"x" * 5000}"', None, "long_value", "x" * 5000),
    title("repeated attribute", '"Tea" title="Coffee"', *twice("repeated_attribute"), "Coffee"),
    title("undeclared attribute", '"Tea" year="1"', *twice("undeclared_attribute"), "Tea", visible=False),
    title("hyphen in a name", '"Tea" a-b="1"', "malformed_tag", "undeclared_attribute", "Tea", visible=False),
    Case("missing attribute", b' title="Tea"', b"", *twice("missing_attribute"), 1),
    Case(
        "default value",
        b' title="Tea"',
        b"",
        *SOUND,
        declared=("ATTRIBUTE title", 'ATTRIBUTE title {\nDEFAULTVALUE "Tea"\n}'),
        only="sketch",
    ),
]
CASES_BY_DIALECT = {
    f"{dialect}: {case.name}": (dialect, case)
    for case in CASES
    for dialect in DECLARATIONS
    if case.only in (None, dialect)
}
