"""How this site's own items behave: what all evidence is measured against."""
