"""Everything that steadyrec raises on purpose."""


class SteadyrecError(Exception):
    """Bad input. The message names the cause and, where there is one, the fix."""


class DataError(SteadyrecError):
    """A file or table cannot be used as it is."""


class SettingsError(SteadyrecError):
    """A name is unknown, or an option is out of range."""


class TrainingError(SteadyrecError):
    """Training diverged."""


class ModelFileError(SteadyrecError):
    """A model file is missing, damaged, foreign or too new."""


class OutputError(SteadyrecError):
    """A result cannot be written."""
