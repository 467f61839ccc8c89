"""What kind of account stands behind each vote.

A file here holds `FEATURES`, and a function `measure(votes)` that gives one array for each, with a value for each
entry. A feature tests a vote, so it must be computed without that vote.
"""
