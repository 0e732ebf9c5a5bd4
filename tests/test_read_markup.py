"""Escapes and markup in what should be plain text, and the structure of users' tables, Markdown and XML."""

import json
import quopri

import pytest
from crawls import doc, saved
from hypothesis import given
from hypothesis import strategies as st

import classla_web

A, B = "Čim je počela kiša, đaci su požurili u školu.", "Ondje će čitati dok se vrijeme ne popravi."


def documents(tmp_path, name, content):
    parsed = list(classla_web.read_documents(saved(tmp_path / name, content)))
    assert [fault for _, fault in parsed] == [None] * len(parsed)
    return [document for document, _ in parsed]


def lines(tmp_path, name, content):
    (document,) = documents(tmp_path, name, content)
    return [" ".join(each.text.split()) for each in document.paragraphs if each.text.strip()]


def in_row_and_file(tmp_path, text):
    in_row = lines(tmp_path, "a.jsonl", json.dumps({"text": text}))
    assert lines(tmp_path, "a.txt", text) == in_row
    return in_row


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\\n{B}",
        f"{A}\\r\\n\\r\\n\\t{B}",
        json.dumps(f"{A}\n{B}")[1:-1],
        quopri.encodestring(f"{A}\n{B}".encode()).decode(),
        f"{A}<br /><BR>{B}",
        f"{A} <br> {B}",
        f"{A}</br>{B}",
        f"{A}<p>{B}",
        f"{A} \\n{B}",
        f"== {A} ==\n{B}",
        f'[QUOTE=ana;12]{A}\n[vc_row]{B}[gallery ids="1,2"]',
        f"## {A}\n**Ondje** [će](https://a.example/1){B[8:]}![slika](/a.jpg)",
        f"{A}\n{B}".replace("kiša", "[[kiša]]"),
        f"{A}&lt;br /&gt;{B}",
        f'{A}<p class="x"><b>Ondje</b>{B[5:]}</p><img src="a.jpg"><!-- kraj --><script>x = 1</script> ',
        f"&#268;{A[1:]}\n{B}".replace("š", "&amp;scaron;").replace(" u ", "&nbsp;u "),
        f'[quote="ana"][b][color=#f00]{A}[/color][/b][/quote]{B} [img]http://a.example/a.jpg[/img]',
        f"[LIST:1ab][*]{A}[*][url=http://a.example]{B}[/URL][/LIST:1ab]",
        f'[vc_row][vc_column width="1/2"]{A}\n{B}[/vc_column][/vc_row]',
        "{{Okvir|ime={{x}}}}[[Datoteka:a.jpg|mini|[[Kiša]] pada]]\n'''Čim''' je počela [[kiša]], [[đak|đaci]] su "
        f'požurili u školu.<ref name="a">Izvor</ref>\n* [http://a.example Ondje]{B[5:]}\n[[Kategorija:Škole]]',
    ],
)
def test_markup_and_escapes_are_undone(tmp_path, text):
    assert in_row_and_file(tmp_path, text) == [A, B]


@pytest.mark.parametrize(
    "text",
    [
        "Spremite je u C:\\new\\notes.txt i odgovorite da\\ne.",
        "Znak \\n završava redak, kao i „\\n“ u navodnicima.",
        "Oznaka <br> prelama redak, a <b> podebljava sve do </b> oznake.",
        "Vidi http://a.example/?id=42&copy=C4 i x=10, y=20.",
        "Rekao je [sic] da [...] nije [1] bilo [b] ni [/] čega.",
        "Matrica [[1, 2]] i [[3, 4]], a ''ovo'' su navodnici == tako.",
        "Oznaka <p> otvara odlomak, a 2**3 + 2**4 i k**** nisu [1](a) oznake [gdje je x=1].",
        "<Uvod> Ako je a < b i c > d, Tom & Jerry; kraj.",
        '["Naslov"] je u zagradama.',
    ],
)
def test_prose_that_resembles_markup_stays(tmp_path, text):
    assert in_row_and_file(tmp_path, text) == [text]


def test_a_path_survives_among_escaped_line_ends(tmp_path):
    assert in_row_and_file(tmp_path, f"U C:\\new\\tekst.\\n{B}") == ["U C:\\new\\tekst.", B]


@given(st.text("aČž .,=\n", min_size=1).map("čć{}š".format))
def test_any_quoted_printable_comes_back(tmp_path, text):
    quoted = quopri.encodestring(f"đ {text * 3}".encode()).decode()
    assert " ".join(in_row_and_file(tmp_path, quoted)).split() == f"đ {text * 3}".split()


def test_bbcode_is_undone_in_prevert_and_pages(tmp_path):
    assert lines(tmp_path, "a.xml", doc(f"[b]{A}[/b]")) == lines(tmp_path, "a.html", f"<p>[i]{A}[/i]</p>") == [A]


@pytest.mark.parametrize("separator", "\t|")
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_quotation_does_not_merge_rows(tmp_path, separator, order):
    texts = [f'"{A}', B, f'{A}"', B]
    table = [("id", "text"), *((str(number), text) for number, text in enumerate(texts))]
    content = "".join(separator.join(row[place] for place in order) + "\n" for row in table)
    assert [each.text for each in documents(tmp_path, "a.tsv", content)] == texts


@pytest.mark.parametrize("separator", [", ", "; ", " | ", " , "])
def test_spaces_may_surround_a_separator(tmp_path, separator):
    content = "\n".join(map(separator.join, [("id", "text", "link"), ("1", f'"{A}; a | b"', "http://a.example")]))
    (document,) = documents(tmp_path, "a.csv", content)
    assert (document.text, document.attributes["url"].strip()) == (f"{A}; a | b", "http://a.example")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("5. svibnja je praznik.\n\n2020. godine nije bio.", None),
        ("1. svibnja je praznik.\n\n2. svibnja nije.", None),
        ("1. FC Köln je pobijedio.", None),
        ("5. 5. 2020. pala je kiša.", None),
        ("Godina\n\n1991.", None),
        ("1. Operite ih.\n2. Narežite ih.\n\nZatim:\n\n1. sol\n1. papar", "Operite ih.|Narežite ih.|Zatim:|sol|papar"),
        ('{{< figure src="a.jpg" >}}\n\nVidi [ovo]({{< ref "a.md" >}}).\n\n{% include a.html %}', "Vidi ovo."),
        ("{{% note %}}\nPazi!\n{{% /note %}}\n\n## Kraj {#kraj}\n{: .big}", "Pazi!|Kraj"),
        ("{% highlight c %}\nint a;\n{% endhighlight %}\n\nOznaka `{{ x }}` ostaje.", "Oznaka {{ x }} ostaje."),
        ("{{< highlight go >}}\nvar a\n{{< /highlight >}}\n\nKraj {a}.", "Kraj {a}."),
    ],
)
def test_markdown_keeps_ordinals_and_loses_template_tags(tmp_path, text, expected):
    assert lines(tmp_path, "a.md", text) == (expected.split("|") if expected else text.split("\n\n"))


@pytest.mark.parametrize(
    "body",
    [
        f"<text>{A}\n{B}</text>",
        f"<author>Ana</author><body>{A}<br/>{B}</body>",
        f"<author>Ana</author><lead>{A} Eto baš tako.</lead><Tekst><![CDATA[<p>{B}</p>]]></Tekst><tags/>",
        f"\n<content>\n<p>{A}</p>\n<p>{B}</p>\n</content>\n",
    ],
)
@pytest.mark.parametrize("layout", ["{fields}{body}", "{body}\n{fields}", "<meta>{fields}</meta>{body}"])
def test_elements_give_fields(tmp_path, body, layout):
    fields = "<title>Kiša &amp; đaci</title><URL>http://a.example/?a=1&amp;b=2</URL><date>4. 3. 2020.</date>"
    content = f'<corpus><doc id="7">{layout.format(fields=fields, body=body)}</doc></corpus>'
    assert [line.removesuffix(" Eto baš tako.") for line in lines(tmp_path, "a.xml", content)] == [A, B]
    (document,) = documents(tmp_path, "a.xml", content)
    assert [document.attributes[name] for name in ("source_id", "title", "url", "date")] == [
        *("7", "Kiša & đaci", "http://a.example/?a=1&b=2", "2020-03-04")
    ]


def test_elements_beside_paragraphs_and_in_sentences(tmp_path):
    content = f"<doc><title>Kiša</title><url>http://a.example/</url><p>{A}</p></doc>"
    assert lines(tmp_path, "a.xml", content) == ["Kiša", A]
    content = f"<doc><author>Ana</author><section>Grad</section><p>{A}</p></doc>"
    assert lines(tmp_path, "a.xml", content) == ["Ana", "Grad", A]
    assert lines(tmp_path, "a.xml", "<doc><date>Jučer</date> je padala kiša.</doc>") == ["Jučer je padala kiša."]


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ('po-\n<lb break="no"/>tok', "potok"),
        ("po¬<lb break='no'/>\n tok", "potok"),
        ('po<pc force="weak">-</pc>\n<lb break="no"/>tok', "potok"),
        ('po-<pb break="no"/><fw>12</fw>\n<lb break="no"/>tok', "potok"),
        ('PO-<lb type="inWord"/>TOK', "POTOK"),
        ('črno<pc force="strong">-</pc><lb break="no"/>bel', "črno-bel"),
        ('Zupan-<lb break="no"/>Kralj', "Zupan-Kralj"),
        ("po¬\n<lb/>tok", "potok"),
        ("črno-<lb/>\nbel", "črno-bel"),
        ("ena -<lb/>dve<lb/>tri", "ena - dve tri"),
    ],
)
def test_tei_words_are_joined_across_lines(tmp_path, word, expected):
    assert lines(tmp_path, "a.xml", f"<text><body><p>To je {word}.</p></body></text>") == [f"To je {expected}."]
