"""Fast loops over images, written in Python and compiled by LLVM. See docs/architecture.md.

In this package a kernel is such a compiled loop, not a filter or a blur. To read it, start at the top:

- `values` and `control` are the language that kernels are written in, and `compiler` compiles it for
  the processor that `target` describes.
- `program` runs a list of kernel calls on the threads of `pool`.
- `images` says how kernels read and write tensors, and `activations` what they can apply while writing.
- `convolution` gives the calls for a convolution and its gradients. `method_choice` picks `direct` or
  `winograd`, which is built from `transforms` and `quantization`. Both multiply in `accumulators`.
- `elementwise` and `resampling` serve the other layers.
- `eager` runs one convolution straight away, for `legibly.blocks.conv`.
"""
