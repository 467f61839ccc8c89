"""Simulated rating attacks, made on a copy of the data. Each lives in the module of its name."""
