"""Which memories may replace which: reading a claim, judging a pair, and keeping the links."""
