"""CQL, concordances, frequencies, collocations, word sketches and keywords, all answered from the index."""
