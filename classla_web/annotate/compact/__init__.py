"""The tagger and lemmatiser that ship in the package."""
