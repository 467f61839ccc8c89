"""One module for each command, named as the command, with a function `run`.

They import the library inside `run`, so that `--help` stays instant.
"""
