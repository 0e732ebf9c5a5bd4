"""Removes texts from every file of a corpus, and records the request for later builds."""

from classla_web.takedown.request import takedown as takedown
from classla_web.takedown.search import Takedown as Takedown
