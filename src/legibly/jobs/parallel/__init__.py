"""Restoring several files at once, in processes on this machine or on a Dask cluster.

Both are `concurrent.futures` executors. A worker reads and writes the files itself, so only paths and
results travel. Running a file twice is harmless, which is why a lost worker loses nothing.
"""
