"""The tables of the Serbo-Croatian lexicon, built from a tiny dictionary and two tiny word lists."""

import gzip
import json
import lzma
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "scripts" / "build_hbs_lexicon.py"


def definition(name, *endings):
    """Each ending is the form's, the lemma's and the tags, separated by colons."""
    entries = ""
    for form, lemma, tags in (ending.split(":") for ending in endings):
        symbols = "".join(f'<s n="{tag}"/>' for tag in tags.split())
        entries += f"<e><p><l>{form}</l><r>{lemma}{symbols}</r></p></e>"
    return f'<pardef n="{name}">{entries}</pardef>'


DICTIONARY = f"""<dictionary>
<pardefs>
  <pardef n="yat">
    <group alt="hbs_HR_purist"><e><p><l>ije</l><r><group var="ijek">ije</group></r></p></e></group>
    <group alt="hbs_SR_purist"><e><p><l>e</l><r><group var="ek">e</group></r></p></e></group>
  </pardef>
  {definition("feminine", "a:a:n f sg nom", "e:a:n f sg gen", "u:a:n f sg acc")}
  {definition("name", "::np ant ma sg nom", "a::np ant ma sg acc", "ov::np ant ma pos mi sg nom ind")}
  {definition("verb", "ti:ti:vblex inf", "m:ti:vblex pres p1 sg", "n:ti:vblex pp mi sg nom ind")}
  {definition("positive", "::adj mi sg nom ind", "a::adj f sg nom ind", "a::adj f sg nom def")}
  {definition("superlative", "iji::adj sup mi sg nom def")}
  {definition("suppletive", "čovjek:čovjek:n ma sg nom", "ljudi:čovjek:n ma pl nom")}
</pardefs>
<section>
  <e><i>rib</i><par n="feminine"/></e>
  <e><i>sob</i><par n="feminine"/></e>
  <e><i>c</i><par n="yat"/><i>n</i><par n="feminine"/></e>
  <e lang="sr"><i>kaf</i><par n="feminine"/></e>
  <e c="sub"><i>lov</i><par n="feminine"/></e>
  <e><i>morska<b/>rib</i><par n="feminine"/></e>
  <e><i>Ivan</i><par n="name"/></e>
  <e><i>čita</i><par n="verb"/></e>
  <e><i>nov</i><par n="positive"/></e>
  <e><p><l>najnov</l><r>nov</r></p><par n="superlative"/></e>
  <e><par n="suppletive"/></e>
</section>
</dictionary>"""
LISTS = {
    "hr": {"žabe": "žaba", "žabu": "žaba", "mora": "more", "morem": "more"},
    "sr": {"љуске": "љуска", "жабе": "жаба"},
}


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lexicon")
    (folder / "hbs.metadix").write_text(DICTIONARY, "utf-8")
    for name, lemmas in LISTS.items():
        (folder / f"{name}_lemma_lookup.json.gz").write_bytes(gzip.compress(json.dumps(lemmas).encode()))
    subprocess.run([sys.executable, SCRIPT, folder / "hbs.metadix", folder, folder / "tables"], check=True)
    return {
        path.name.removesuffix(".tsv.xz"): [
            line.split("\t") for line in lzma.decompress(path.read_bytes()).decode().splitlines()
        ]
        for path in (folder / "tables").iterdir()
    }


def test_the_serbian_tables_hold_only_what_the_croatian_ones_lack(tables):
    assert tables["sr.lemmas"] == [["cena", "cen", "0"], ["kafa", "kaf", "0"], ["ljuska", "ljusk", "0"]]
    assert tables["sr.paradigms"] == [["0", "", "a", "Ncfsn"], ["0", "", "e", "Ncfsg"], ["0", "", "u", "Ncfsa"]]


@pytest.mark.parametrize(
    ("lemma", "forms"),
    [
        ("cijena", {"cijena Ncfsn", "cijene Ncfsg", "cijenu Ncfsa"}),
        ("Ivan", {"Ivan Npmsn", "Ivana Npmsay"}),
        ("Ivanov", {"Ivanov Aspmsnn"}),
        ("čitati", {"čitati Vmn", "čitam Vmr1s", "čitan Appmsnn"}),
        ("nov", {"nov Agpmsnn", "nova Agpfsny", "najnoviji Agsmsny"}),
        ("čovjek", {"čovjek Ncmsn", "ljudi Ncmpn"}),
        ("žaba", {"žaba Ncfsn", "žabe Ncfsg", "žabu Ncfsa"}),  # only in the list
        ("more", set()),  # no paradigm fits
        ("kafa", set()),
        ("lova", set()),
        ("morska riba", set()),
    ],
)
def test_the_croatian_forms_of_a_lemma(tables, lemma, forms):
    assert forms == {
        f"{prefix}{stem}{suffix} {xpos}"
        for listed, stem, paradigm in tables["hr.lemmas"]
        for number, prefix, suffix, xpos in tables["hr.paradigms"]
        if listed == lemma and number == paradigm
    }
