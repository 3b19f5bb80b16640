"""One module for each image format, and those that they share.

`read(file)` gives a list of `ImagePage` without decoding the pixels, and `write(pages, file)` stores them.
Libraries code the pixels. The containers are handled here only where a library would lose metadata or
depth, as `tests/files/codecs/test_library_limits.py` shows.
"""
