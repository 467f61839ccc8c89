"""One module for each command, named as the command, with a function `run`.

`--help` must stay instant, so they use the library through `sr`, which loads on first use, or import it in `run`.
"""
