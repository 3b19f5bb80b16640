"""One module a format: `read(file)` gives pages from the header alone, `write(pages, file)` stores them."""
