"""Networks to and from PyTorch: as its modules, on its GPUs, and under its optimisers."""
