"""The languages that each set of classifiers has learnt. A text in another gets no label from it."""

_SOUTH_SLAVIC = "bg bs cnr hbs hr mk sl sr"
# The official classifiers are fine-tuned from XLM-RoBERTa. These are the further languages of its training text.
_OF_XLM_ROBERTA = """af am ar as az be bn br ca cs cy da de el en eo es et eu fa fi fr fy ga gd gl gu ha he hi hu hy id
is it ja jv ka kk km kn ko ku ky la lo lt lv mg ml mn mr ms my nb ne nl nn no om or pa pl ps pt ro ru sa sd si sk so sq
su sv sw ta te th tl tr ug uk ur uz vi xh yi zh"""

LEARNT_LANGUAGES = {
    "compact": frozenset(_SOUTH_SLAVIC.split()),
    "official": frozenset(f"{_SOUTH_SLAVIC} {_OF_XLM_ROBERTA}".split()),
}
