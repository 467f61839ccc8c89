"""`fit` and `Model`: ids in, lists out."""
