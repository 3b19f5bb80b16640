"""Networks in other people's terms: as a PyTorch module, and as an ONNX file."""
