"""The one place that decides. It reads no clock, no pixel and no database.

curve.py       The bundle's threshold for each false-match rate.
site.py        How far a site's own strangers raise that threshold.
rates.py       How the faces of a photo and the subjects of a search share one rate.
policy.py      What is asked: a rate, and among how many subjects.
threshold.py   The three together: the score that one face must reach.
vetoes.py      What refuses a face whatever it scores.
judge.py       `judge`, which turns a comparison into a ruling.
"""
