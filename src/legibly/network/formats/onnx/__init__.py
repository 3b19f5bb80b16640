"""ONNX files: `export` writes them, and `importer` reads them."""
