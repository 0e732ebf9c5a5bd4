"""The labels that a text can carry, and the reasons for rejecting one."""

# In the order of the X-GENRE classifier's ids.
GENRES = (
    "Other",
    "Information/Explanation",
    "News",
    "Instruction",
    "Opinion/Argumentation",
    "Forum",
    "Prose/Lyrical",
    "Legal",
    "Promotion",
)

# The top level of the IPTC Media Topics.
TOPICS = (
    "arts, culture, entertainment and media",
    "conflict, war and peace",
    "crime, law and justice",
    "disaster, accident and emergency incident",
    "economy, business and finance",
    "education",
    "environment",
    "health",
    "human interest",
    "labour",
    "lifestyle and leisure",
    "politics",
    "religion",
    "science and technology",
    "society",
    "sport",
    "weather",
)

# Stands in for a genre or topic when the classifier is unsure.
MIX = "Mix"
NOT_SELECTED = "not_selected"  # in an exported corpus, the reason of the texts that stayed behind

# Why a paragraph is dropped as boilerplate: the word in the rejects, and its meaning.
BOILERPLATE_KINDS = {
    "cookies": "Cookie and privacy notices",
    "navigation": "Navigation and controls",
    "legal": "Legal lines",
    "appeal": "Standing appeals",
    "technical": "Code and error messages",
    "teaser": "Teasers of other pages",
    "repeated": "Repeated across its site",
}

# Why a document is rejected: the word in the rejects, and its meaning.
REASONS = {
    "broken": "broken",
    "too_large": "too large",
    "no_page": "not a page",
    "blocked": "on the block list",
    "garbled": "garbled or binary",
    "empty": "empty",
    "language": "in another language",
    "no_language": "no language: lists, code or markup",
    "too_short": "too few words",
    "short_paragraphs": "only short paragraphs",
    "duplicate": "a duplicate",
    "repeated_paragraphs": "mostly repeated paragraphs",
    "crashed": "crashes a worker",
    NOT_SELECTED: "not in this subcorpus",
}
