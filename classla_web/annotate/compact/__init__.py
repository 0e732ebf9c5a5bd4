"""The tagger, lemmatiser, parser and entity recogniser that ship in the package."""
