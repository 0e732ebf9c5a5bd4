"""Characters, alphabets, addresses and dates, in any language."""
