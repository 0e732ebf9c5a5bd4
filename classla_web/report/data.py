"""`report.json` holds all that the page needs beside the manifest. Its size does not grow with the corpus."""

from collections import Counter
from pathlib import Path

import msgspec

from classla_web.corpus.manifest import REPORT_DATA
from classla_web.errors import ClasslaWebError
from classla_web.report import counting, examples, lemmas
from classla_web.report.gathering import KEPT_DOMAINS, largest_domains
from classla_web.run.tally import Tally


def condensed(total: Tally) -> Tally:
    words = total.tables[counting.DOMAIN_WORDS]
    domains = largest_domains(total, words, KEPT_DOMAINS)
    data = Tally(Counter(words=total.totals["words"], scored=total.totals["scored"], domains=len(words)))
    tables = {counting.LENGTHS: total.tables[counting.LENGTHS]}
    for name, table in total.tables.items():
        if name.startswith(counting.DOMAIN):
            tables[name] = Counter({domain: table[domain] for domain in domains if domain in table})
    data.tables.update({name: table for name, table in tables.items() if table})
    wanted = {examples.OF_DOMAIN + domain for domain in domains}
    for key, samples in total.samples.items():
        if samples and (key in wanted or key.startswith((examples.DROPPED, examples.SENTENCE, lemmas.LEMMAS))):
            data.samples[key] = samples
    return data


def encode_data(data: Tally) -> bytes:
    return msgspec.json.encode(data.to_json(), order="sorted") + b"\n"


def read_data(corpus: Path) -> Tally:
    path = corpus / REPORT_DATA
    try:
        return Tally.from_json(msgspec.json.decode(path.read_bytes()))
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise ClasslaWebError(f"{path}: missing or damaged ({error}). Restore it or build the corpus again.") from error
