"""One module a tool, found by name.

`search.py` holds `READ_ONLY`, its `Arguments`, and a function `search(call, given) -> str`, whose
docstring is the description that agents read.
"""
