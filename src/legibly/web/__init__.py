"""The page in the browser, and the HTTP endpoints behind it. The work is that of `legibly.jobs`."""
