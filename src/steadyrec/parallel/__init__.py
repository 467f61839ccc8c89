"""Many independent jobs over the same data, on local processes or a Dask cluster."""
