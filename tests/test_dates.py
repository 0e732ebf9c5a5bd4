from datetime import UTC, date, datetime
from email.utils import format_datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classla_web.text.dates import iso_date, year_of_partial

FOURTH_OF_MARCH = """2020-03-04|2020-3-4|2020/03/04|2020.03.04.|2020-03-04T23:30:00-08:00|2020-03-04 10:15|20200304
20200304101500|20200304T101500Z|1583316900|1583316900.25|1583316900000|4. 3. 2020.|04.03.2020|4.3.2020 г.
srijeda, 4. ožujka 2020. u 10:15|4. OZUJKA 2020|4. marca 2020|4. марта 2020. године|4 март 2020 г.|4-ти март 2020
Wed, 04 Mar 2020 10:15:00 GMT|Wed, 04 Mar 20 10:15:00 +0100|March 4th, 2020|Wed Mar  4 10:15:00 2020|04-Mar-2020
\xa04.\xa03.\xa02020 |10:15, 4. 3. 2020|4. III. 2020.|4.III.2020 г.|4 III 2020"""


@pytest.mark.parametrize("spelling", [*FOURTH_OF_MARCH.replace("\n", "|").split("|"), 1583316900, date(2020, 3, 4)])
def test_the_usual_spellings(spelling):
    assert iso_date(spelling) == "2020-03-04"


@pytest.mark.parametrize(
    "spelling",
    [
        *("", None, True, float("nan"), "2020", "2020-03", "jučer", "1.2.3", "4. 3. 20.", "0", "9" * 19, "9" * 5000),
        *("04/03/2020", "04-03-2020", "31. 2. 2020.", "2020-13-01", "0000-00-00", "0001-01-01", "1970-01-01T00:00:00Z"),
        *("4. 3. 2020. - 5. 3. 2020.", "4 kuće 2020", "4. XIII. 2020.", "10.4.3.2020"),
    ],
)
def test_what_is_ambiguous_impossible_or_no_date(spelling):
    assert iso_date(spelling) == ""


def test_slashes_count_where_only_one_reading_is_possible():
    assert [*map(iso_date, ["25/03/2020", "03/25/2020", "3/3/2020"])] == ["2020-03-25", "2020-03-25", "2020-03-03"]


@pytest.mark.parametrize(
    "names",
    [
        "siječnja veljače ožujka travnja svibnja lipnja srpnja kolovoza rujna listopada studenog prosinca",
        "januar februar marec april maj junij julij avgust september oktober november december",
        "јануар фебруар март април мај јун јул август септембар октобар новембар децембар",
        "јануари февруари март април мај јуни јули август септември октомври ноември декември",
        "януари февруари март април май юни юли август септември октомври ноември декември",
    ],
)
def test_month_names(names):
    assert [iso_date(f"9. {name} 2011") for name in names.split()] == [f"2011-{month:02}-09" for month in range(1, 13)]


@settings(derandomize=True, deadline=None)
@given(st.datetimes(datetime(1974, 1, 1), datetime(2099, 1, 1), timezones=st.just(UTC)), st.text())
def test_any_moment_survives_each_spelling_and_any_text_is_safe(moment, text):
    spellings = [moment, moment.timestamp(), format_datetime(moment), moment.ctime(), f"{moment:%d. %m. %Y.}"]
    assert set(map(iso_date, spellings)) == {moment.date().isoformat()}
    assert len(iso_date(text)) in (0, 10)


def test_a_date_without_a_day_has_a_year():
    spellings = ["2020", "2020.", "2020.0", "2020-03", "3/2020", "03. 2020.", "Ožujak 2020.", "март 2020 г."]
    assert set(map(year_of_partial, spellings)) == {"2020"}
    assert set(map(year_of_partial, ["", "20201", "2020-2021", "kuća 2020", "1970-01-01", "0001"])) == {""}
