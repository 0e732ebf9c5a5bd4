import json
import quopri
from urllib.parse import quote

import pytest
from languages_sample import CROATIAN, PARAGRAPHS

import classla_web

PROSE = f"{CROATIAN} {PARAGRAPHS['hbs_lat']} Građani će još čekati, kaže župan, jer više ništa ne može učiniti."
GOODS = ["tenisice", "haljine", "torbe", "satovi", "jakne", "čizme", "košulje", "naočale", "ruksaci", "sandale"]
KINDS = ["jeftine", "ženske", "muške", "dječje", "sportske", "kožne", "zimske", "ljetne", "rabljene", "nove"]
TOWNS = ["Zagreb", "Split", "Rijeka", "Osijek", "Zadar", "Pula", "Sisak"]

NO_LANGUAGE = {
    "keywords": ", ".join(f"{KINDS[n % 10]} {GOODS[n * 3 % 10 - n // 10]} {TOWNS[n % 7]}" for n in range(30)),
    "catalogue": "\n".join(
        f"{KINDS[n % 10].capitalize()} {GOODS[n * 3 % 10 - n // 10]} za {TOWNS[n % 7]}, šifra {n * 37}"
        for n in range(30)
    ),
    "one line": "\n".join(["Ovo je najbolja ponuda koju ćete naći u cijelom gradu i u njegovoj okolici."] * 12),
    "code": "\n".join(f"function {name}(x) {{ if (x != null) {{ return x.get({name}); }} }}" for name in GOODS),
    "json": json.dumps([{"naziv": name, "vrsta": kind} for name, kind in zip(GOODS, KINDS, strict=True)] * 2),
    "escapes": PROSE.encode().decode("ascii", "backslashreplace"),
    "entities": PROSE.encode("ascii", "xmlcharrefreplace").decode().replace("&", "&amp;amp;amp;"),
    "percent": quote(PROSE, safe=" ,."),
    "quoted-printable": quopri.encodestring(PROSE.encode("cp1250")).decode().replace("=\n", ""),
}
LANGUAGE = {
    "song": "\n".join(
        [
            "Kad se jutro nad morem zabijeli i kad barka iz luke nam krene, ti se sjeti da sam te volio",
            *["oj more, more, vrati mi dragu", "da s njom još jednom na žalu sjedim"] * 2,
            "a kad večer na otoke padne i kad zvona sa tornja se jave, ja ću doći pod prozore tvoje",
            *["oj more, more, vrati mi dragu", "da s njom još jednom na žalu sjedim"] * 2,
        ]
    ),
    "timetable": "\n".join(
        ["Donosimo raspored po kojem će pokretna knjižnica u subotu obilaziti gradove."]
        + [f"{6 + n // 2}.{n % 2 * 3}0 - {TOWNS[n % 7]}, {KINDS[n % 10]} knjige" for n in range(30)]
    ),
    "recipe": "\n".join(
        [
            *("300 g brašna", "2 jaja", "100 g maslaca", "1 vanilin šećer", "2 dl mlijeka", "prstohvat soli"),
            "Brašno pomiješajte s jajima i mlijekom, pa dodajte maslac koji ste prije toga otopili na laganoj vatri.",
            "Tijesto ostavite da odstoji pola sata, a zatim ga razvaljajte i pecite dok ne porumeni.",
        ]
    ),
    "names and titles": "Povodom Dana Općine Donja Stubica, Njegova Preuzvišenost Biskup Zagrebački Josip Horvat "
    "služio je Svetu Misu u Crkvi Presvetoga Trojstva kraj Oroslavja. Uz Biskupa su misili Ivan Kos iz Zaboka, "
    "Marko Babić iz Krapine, Luka Jurić iz Pregrade, Petar Novak iz Klanjca i Tomo Vuk iz Zlatara. Pjevači: "
    + ", ".join(f"{name} {town}ić" for name in ("Ana", "Iva", "Maja", "Nika", "Lea") for town in TOWNS),
    "about markup": f"{PROSE} U programu se blok zatvara znakom }}, a usporedba se piše kao a != b.",
    "chat": "ma ne znam ti ja sta bi s tim mozda da ga odneses kod majstora pa nek on vidi sto mu je jer meni se "
    "to isto dogodilo prosle zime i nisam ga mogo upalit tri dana a onda je sam od sebe proradio i evo jos ide",
}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    rows = [{"id": name, "text": text} for name, text in (NO_LANGUAGE | LANGUAGE).items()]
    options = {"annotator": "none", "genre_model": "none", "topic_model": "none", "drop_duplicates": False}
    return classla_web.build(
        rows, tmp_path_factory.mktemp("c"), lang="hr", min_words=20, min_paragraph_chars=0, jobs=1, **options
    ).corpus


@pytest.mark.parametrize("name", NO_LANGUAGE)
def test_it_is_rejected_or_kept_as_plain_prose(corpus, name):
    outcomes = {row["source_id"]: row.get("reason") or row["text"] for row in (*corpus.texts(), *corpus.rejected())}
    assert outcomes[name] in ("no_language", PROSE)


@pytest.mark.parametrize("name", LANGUAGE)
def test_unusual_prose_is_kept_whole(corpus, name):
    assert {row["source_id"]: row["text"] for row in corpus.texts()}.get(name) == LANGUAGE[name]
