import pytest
from crawls import saved
from hypothesis import given
from hypothesis import strategies as st

from classla_web import ClasslaWebError
from classla_web.clean.blocklist import Blocklist, entry_of, entry_of_text
from classla_web.document import Document, Paragraph
from classla_web.read.blocklists import read_entries

WANTED = [("domain", "пример.бг"), ("url", "a.example/x,1?q=б"), ("id", "web_bg.12")]


@pytest.mark.parametrize(
    "content",
    [
        "пример.бг\nhttps://a.example/x,1?q=б\nweb_bg.12",
        "\ufeff# Requests\r\n\r\n  *.XN--E1AFMKFD.xn--90ae  # spam\r\n"
        "www.A.example/x,1?q=%D0%B1#top\r\nid:web_bg.12\r\n",
        '"пример.бг",,\n,,\n"http://a.example/x,1?q=б";\nweb_bg.12\t\n',
        "Requests of May\n\nReason,Domain,URL,ID\n"
        'spam,пример.бг,,\n"a,\nb",a.example,"a.example/x,1?q=б",\n,,,web_bg.12\n',
        "domain;url;id\nhttps://пример.бг/;;\n;;\n;a.example/x,1?q=б;\n;;web_bg.12\n",
        " Domains \t URLs \t IDs \nпример.бг\n\ta.example/x,1?q=б\n\t\tweb_bg.12\n",
    ],
)
def test_lists_as_people_save_them(tmp_path, content):
    assert [entry.key for entry in read_entries([saved(tmp_path / "list.txt", content)])] == WANTED


@pytest.mark.parametrize(
    "content",
    [
        "a.example\nBlocked\n",
        "a.example\nb.example,c.example\n",
        "a.example\nhttps://b.example/ spam\n",
        "a.example\nwww.bg\n",
        "a.example\nb.example,domain\n",
        "a.example\nowner@b.example\n",
        "domain,reason\nb.example/page,spam\n",
        "domain,reason\n,spam\n",
        'domain,reason\na.example,"open\nb.example,spam\n',
        "a.example\nпример.бг\n".encode("cp1251"),
    ],
)
def test_what_is_no_entry_is_refused_with_its_line(tmp_path, content):
    with pytest.raises(ClasslaWebError, match=r"list\.txt:2: "):
        read_entries([saved(tmp_path / "list.txt", content)])


def test_a_stored_digest_keeps_its_meaning(tmp_path):
    stored = "text:qPke6xYOMH1KqpODUT2vrtfZt_wI6UiYFVW3"
    assert entry_of_text("Прва реченица, 2024.\nДруга: ђак и џеп!").spelling == stored
    blocklist = Blocklist.of(read_entries([saved(tmp_path / "list.txt", stored)]))
    assert blocklist.holds(Document([Paragraph("PRVA rečenica 2024 - druga đak i džep")]))
    assert not blocklist.holds(Document([Paragraph("Прва реченица, 2025."), Paragraph("Друга: ђак и џеп!")]))


@given(
    st.sampled_from(["domain", "url", "id"]),
    st.sampled_from(["", "a.bg", "https://a.bg/", "http://10.0.0.1"]),
    st.text(" \t#%2C,;|\"'“/?.:*-=abя1", max_size=8),
)
def test_a_recorded_entry_reads_back_as_itself(tmp_path_factory, kind, start, rest):
    if entry := entry_of(kind, start + rest):
        path = saved(tmp_path_factory.getbasetemp() / "recorded.txt", entry.spelling)
        assert [each.key for each in read_entries([path])] == [entry.key]
