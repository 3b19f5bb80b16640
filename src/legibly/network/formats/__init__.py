"""Models in files: Legibly's own format, MatConvNet's and ONNX."""
