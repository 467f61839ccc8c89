"""The campaign scan, as a line of stages. `stages.py` runs them in order:

features -> candidate groups, scored against the site's null -> members -> named rules -> weights
"""
