"""The recipe of the bundled packs, and the corrections that their treebanks need."""
