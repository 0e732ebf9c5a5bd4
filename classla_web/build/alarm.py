"""Says once, and early, if most of the input is not in the language, variety or script that `--lang` names."""

import logging

from classla_web.build.stages import FOREIGN_DOCUMENTS, FOREIGN_TEXTS
from classla_web.clean.language import LEARNT_VARIETIES, NO_VARIETY
from classla_web.languages import LANGUAGES, Language, described
from classla_web.report.gathering import SCRIPTS, VARIETIES
from classla_web.run.job import Tally

log = logging.getLogger(__name__)

_DOCUMENTS_TO_JUDGE_BY = 100


class LanguageAlarm:
    def __init__(self, language: Language) -> None:
        self._language, self._raised = language, False

    def watch(self, tally: Tally) -> None:
        if tally.totals["documents"] >= _DOCUMENTS_TO_JUDGE_BY:
            self.check(tally)

    def check(self, tally: Tally) -> None:
        if not self._raised and (message := _other_language(tally) or self._other_variety(tally)):
            self._raised = True
            log.warning(message)

    def _other_variety(self, tally: Tally) -> str:
        own, whole = self._language, self._language.macrolanguage
        if whole in ("", own.code):
            return ""
        remedy = f"Check --lang. For a mixed crawl use --lang {whole}, and split it with `export --split-by variety`."
        texts, varieties = tally.totals["texts"], tally.tables[VARIETIES]
        for script, count in tally.tables[SCRIPTS].items():
            if 2 * count > texts and script not in own.scripts:
                return f"Most texts so far are in {script} script, which {own.name} is not written in. {remedy}"
        if own.code not in LEARNT_VARIETIES:  # so its texts are taken for its neighbours'
            return ""
        others = {code: count for code, count in varieties.items() if code != own.code and code in LANGUAGES}
        if 2 * sum(others.values()) > max(texts - varieties[NO_VARIETY], texts / 2):
            chief = described(max(sorted(others), key=others.__getitem__))
            return f"Most texts so far are of another variety than {own.name}, chiefly {chief}. {remedy}"
        return ""


def _other_language(tally: Tally) -> str:
    documents = tally.totals["documents"]
    if 2 * tally.totals[FOREIGN_TEXTS] > documents:
        return "Most texts so far are in another language, and are tagged all the same. Check --lang."
    if 2 * tally.tables["rejected"]["language"] > documents:
        ((label, _),) = tally.tables[FOREIGN_DOCUMENTS].most_common(1)
        return f"Most documents so far are in another language, chiefly {described(label)}. Check --lang."
    return ""
