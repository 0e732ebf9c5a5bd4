"""What leads from a result to its lines, and from a line to its text."""

import random
from collections import Counter

import pytest
from format_samples import attributes, token, write_corpus
from random_corpora import random_tokens, stored

import classla_web


@pytest.mark.parametrize("tags", [None, "lemma,upos"])
@pytest.mark.parametrize("seed", range(2))
def test_marks_are_the_tokens_that_match(tmp_path, seed, tags):
    source = stored(tokens := random_tokens(random.Random(seed)), tmp_path, "sketch")
    hits = list(classla_web.search(source, '[upos="NOUN"] []?', context=2, tags=tags, mark='[lemma="a|čž"]'))
    for hit in hits:
        ids = (hit.id, tokens[hit.end - 1]["id"])
        line = [each for each in tokens[max(hit.start - 2, 0) : hit.end + 2] if each["id"] in ids]
        names = ["word", *(tags.split(",") if tags else ())]
        expected = ["/".join(each[name] for name in names) for each in line if each["lemma"] in ("a", "čž")]
        assert [getattr(hit, side)[start:end] for side, start, end in hit.marks] == expected
    assert sum(len(hit.marks) for hit in hits) > 20


def test_a_line_can_be_put_together_and_found_again_once_an_earlier_text_is_gone(tmp_path):
    words = [token("(", glued=True), token("котка", glued=True), token(")"), token("спи")]
    texts = [(attributes(number), [[words, words]]) for number in (1, 2, 3)]
    before, after = (write_corpus(tmp_path / str(first), [texts[first:]], ["sketch"]) for first in (0, 1))
    hit = list(classla_web.search(before, "котка", context=2, mark='"спи"'))[3]
    assert (hit.id, hit.token, hit.glued, hit.right, hit.marks[-1]) == ("web_bg.2", 5, (1, 1), ") спи", ("right", 2, 5))
    assert next(classla_web.search(before, "спи")).glued == (False, False)
    (sentence,) = classla_web.passage(after, hit.token, text=hit.id, sentences=0).sentences
    assert (sentence.id, sentence.start) == (hit.sentence, 4)
    for position, text, message in [(0, "web_bg.1", "no text 'web_bg.1'"), (8, "web_bg.2", "no token 8")]:
        with pytest.raises(classla_web.SettingsError, match=message):
            classla_web.passage(after, position, text=text)


@pytest.mark.parametrize("n", [1, 2])
def test_text_types_and_the_query_of_a_keyword(tmp_path, n):
    source = stored(tokens := random_tokens(random.Random(n), texts=40), tmp_path, "sketch")
    sizes, texts = Counter(each["year"] for each in tokens), Counter({(e["id"], e["year"]) for e in tokens})
    expected = [(year, sum(own == year for _, own in texts), size) for year, size in sizes.items()]
    assert classla_web.text_types(source, "year") == sorted(expected, key=lambda row: (-row[1], row[0]))
    keywords = classla_web.keywords(source, by="genre", n=n, jobs=1)
    counts = [classla_web.count_hits(source, each.query, having={"genre": each.group}).hits for each in keywords]
    assert counts == [each.count for each in keywords] != []
