"""The labels that a text can carry."""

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

# Stands in for a genre or topic when the classifier is unsure.
MIX = "Mix"
