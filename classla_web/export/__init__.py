"""Subsets: a source gives parts, a selection and a sample choose among their texts, and a layout writes them."""
