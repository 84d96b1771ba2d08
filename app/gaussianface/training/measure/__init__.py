"""Error rates of a fitted method on labelled faces."""
