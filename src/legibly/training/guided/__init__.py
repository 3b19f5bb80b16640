"""Training a model that deblurs pages, like the shipped one: it reads guides, and writes its own doubt."""
