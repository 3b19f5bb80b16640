"""Running a network, forward and backward.

- `layer_by_layer` calls each block's NumPy functions in turn. It runs any network; read it first.
- `plan` fuses layers into steps, and `kernel_calls` turns a step into calls of compiled kernels,
  with the help of `activations` and `resampling_matrices`.
- `inference_pass` strings those calls together for one shape of input, in the order of `row_schedule`.
- `training_pass` does the same for a forward and a backward pass.
- `tiled_runner` runs images of any size, cut up by `tiling`. `Model` calls it.
- `batch_gradients` shares a training batch out among the threads. The training loop calls it.
"""
