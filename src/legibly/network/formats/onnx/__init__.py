"""ONNX files, out and in.

`export` writes them. `importer` reads them, and walks through their nodes: `constants` computes those
that do not depend on the image, `operators` turns the others into the layers of a `draft`, and
`folding` merges layers so that fewer have to run.
"""
