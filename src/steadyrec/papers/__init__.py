"""The experiments of Mobasher, Burke and Sandvig (2006) and of Mehta, Hofmann and Nejdl (2007)."""

from steadyrec.papers.reproduction import Reproduction, reproduce

__all__ = ["Reproduction", "reproduce"]
