"""The kinds of evidence. A file here holds one subclass of `Evidence`, under the name `EVIDENCE`."""
