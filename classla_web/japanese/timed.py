"""Tells blogs from forums, and gives a page's sentences by month."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from classla_web.japanese import Unusable
from classla_web.japanese.blogs import blog_posts, is_feed
from classla_web.japanese.forums import forum_posts
from classla_web.japanese.posts import LeftOut, Post
from classla_web.japanese.sentences import split_sentences

_BLOG_URL = re.compile(r"blog|article|diary|plaza\.rakuten|d\.hatena\.ne\.jp")
_EXCLUDED_URL = "auction"


def posts_of(page: str, is_markup: bool, url: str, file: str, any_url: bool) -> list[Post | LeftOut]:
    """Without a URL, the page's content decides what it is."""
    if any_url or not url:
        posts = blog_posts(page, url or file)
        is_blog = is_feed(page) or any(isinstance(post, Post) for post in posts)
        return posts if is_blog else [*posts, *forum_posts(page, is_markup)]
    if _EXCLUDED_URL in url:
        raise Unusable("excluded_url", f"its URL has {_EXCLUDED_URL!r}; to read it, add --any-url")
    if _BLOG_URL.search(url):
        return blog_posts(page, url)
    if is_feed(page):
        raise Unusable("excluded_url", "it is a feed, but its URL is not a blog's; to read it, add --any-url")
    return list(forum_posts(page, is_markup))


def sentences_of(posts: Iterable[Post], split: bool, left_out: Counter[str]) -> Iterator[tuple[str, list[str]]]:
    """Each post's month and unfiltered sentences, less those that repeat the one before on the page."""
    previous = None
    for month, lines in posts:
        sentences = []
        for sentence in [each for line in lines for each in split_sentences(line)] if split else lines:
            if sentence == previous:
                left_out["repeated_sentences"] += 1
            else:
                sentences.append(sentence)
            previous = sentence
        yield month, sentences
