"""Chains, folds and traits on a Dask cluster. Only `client` and `worker` import Dask."""
