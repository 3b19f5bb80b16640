# %% [markdown]
# # 2. Backpropagation
#
# A network learns by making a number smaller: its *loss*, which says how wrong its output is. For that
# it needs the derivative of the loss with respect to every weight. *Backpropagation* finds all of them
# in one pass, at about twice the cost of running the network. In this lesson you will do it by hand,
# check it numerically, and write a layer of your own.

# %%
import inspect

import numpy as np
from array_api_compat import array_namespace

from legibly.blocks import Block, check_block, check_gradient, conv, conv_backward, relu, relu_backward
from legibly.figures.channels import plot_channels, plot_filters
from legibly.figures.lines import plot_lines
from legibly.network import Network, evaluate, layers
from legibly.teaching import check, show

rng = np.random.default_rng(0)

# %% [markdown]
# ## The chain rule on tensors
#
# Take a chain of layers $x_l = f_l(x_{l-1}, w_l)$, from the input $x_0$ to the loss $x_L$, which is one
# number. If every $x_l$ were one number too, the chain rule would be a product of slopes.
#
# For tensors, write the elements of each as one long column, $\operatorname{vec} x$. The slope of a layer
# $y = f(x)$ then becomes a matrix, its *Jacobian*, with a row for each output and a column for each
# input:
#
# $$J_{ij} = \frac{\partial (\operatorname{vec} y)_i}{\partial (\operatorname{vec} x)_j}.$$
#
# The chain rule keeps its form, as a product of matrices. With $J_l$ for the Jacobian of layer $l$ with
# respect to its input,
#
# $$\frac{\partial x_L}{\partial (\operatorname{vec} w_l)^\top} = J_L \, J_{L-1} \cdots J_{l+1} \,
# \frac{\partial \operatorname{vec} x_l}{\partial (\operatorname{vec} w_l)^\top}.$$
#
# **Question.** A layer in the next lesson turns a 64×64×32 tensor into another of that size. How much
# memory would its Jacobian take, at 4 bytes a number?
#
# <details><summary>Answer</summary>
#
# Each tensor has 131,072 elements, so the Jacobian has 131,072² of them: 69 GB, for one layer and one
# small image. Jacobians are never stored.
#
# </details>
#
# ## Projected derivatives
#
# The way out is the order of the multiplications. The loss is one number, so $J_L$ is a single row. A
# row times a matrix is again a row. Multiply from the left, and all you ever hold is a row with as many
# elements as one tensor.
#
# So a layer need not know its Jacobian, only how to multiply a row by it. Fold that row into a tensor $p$
# with the shape of the output $y$, and call $\langle p, y \rangle = \sum_i p_i y_i$ the *projection* of $y$
# on $p$. The product is the derivative of that one number:
#
# $$(\operatorname{vec} p)^\top J = \frac{\partial \langle p, f(x, w) \rangle}{\partial
# (\operatorname{vec} x)^\top}.$$
#
# A block's *backward* function computes just this. It takes the block's arguments and $p$, and returns
# the derivative of $\langle p, y \rangle$ with respect to each argument. We name them `dx`, `dw` and `db`.
# For the convolution of the last lesson, they are sums much like the forward one:
#
# $$dw_{i,j,c,k} = \sum_{n,v,u} p_{n,v,u,k} \, x_{n,\,v+i,\,u+j,\,c}, \qquad
# db_k = \sum_{n,v,u} p_{n,v,u,k},$$
#
# $$dx_{n,v,u,c} = \sum_{i,j,k} w_{i,j,c,k} \, p_{n,\,v-i,\,u-j,\,k},$$
#
# where $p$ counts as zero beyond its edges.

# %%
x = rng.standard_normal((1, 10, 10, 1))
w = rng.standard_normal((3, 3, 1, 2))
b = rng.standard_normal(2)

y = conv(x, w, b)
p = rng.standard_normal(y.shape)
dx, dw, db = conv_backward(x, w, b, p)
print("y: ", y.shape, " p: ", p.shape)
print("x: ", x.shape, " w: ", w.shape, " b: ", b.shape)
print("dx:", dx.shape, " dw:", dw.shape, " db:", db.shape)

# %% [markdown]
# **Question.** Why does each derivative have the shape of its argument, whatever the shape of $y$?
#
# <details><summary>Answer</summary>
#
# $\langle p, y \rangle$ is one number, so it has one slope for each element of the argument. The axes of
# $y$ have been summed away. Such a tensor of slopes is called a *gradient*.
#
# </details>
#
# ## Checking a derivative
#
# A wrong derivative raises no error: the network just learns badly. So always compare it with the
# definition. For a function $g$ that gives one number, and $e_i$ a tensor of zeros with a one at $i$,
#
# $$\frac{\partial g}{\partial x_i} = \lim_{h \to 0} \frac{g(x + h e_i) - g(x - h e_i)}{2h}.$$


# %%
def projected(x):
    return (p * conv(x, w, b)).sum()


result = check_gradient(projected, x, dx)
show(result)
show(result.plot())

# %% [markdown]
# The difference has its own colour scale: look at the power of ten above it. The checker is short
# enough to read.

# %%
print(inspect.getsource(check_gradient))

# %% [markdown]
# **Question.** Which lines stand for the limit?
#
# <details><summary>Answer</summary>
#
# Those in the loop. They move one element up and down by `step`, and `(above - below) / (2 * step)` is
# the fraction. A computer cannot take the limit, so a small `step` stands in for it.
#
# </details>
#
# **Question.** Why do we project the output before we check?
#
# <details><summary>Answer</summary>
#
# The backward function computes the derivative of the projection, so that is what must be compared.
# Without it we would get the whole Jacobian. And $p$ is random so that no mistake can hide: with a $p$ of
# all ones, a backward function that ignored $p$ would pass.
#
# </details>
#
# Is a smaller step always better? Here is the check of a curved function, $\sum_i \sin x_i$.

# %%
print("step    float64  float32")
for step in 1e-1, 1e-2, 1e-4, 1e-6, 1e-10:
    checks = [check_gradient(lambda x: np.sin(x).sum(), t, np.cos(t), step) for t in (x, x.astype("float32"))]
    print(f"{step:.0e}   {checks[0].error:.0e}    {checks[1].error:.0e}")

# %% [markdown]
# A long step feels the curve, and a short one drowns in rounding, which comes far sooner in single
# precision. Check derivatives in `float64`.
#
# ### Task: the derivative of one output
#
# Return the derivative of the single element `y[index]` with respect to `x`, where `y = conv(x, w, b)` and
# `index` is a tuple of four numbers. One call of `conv_backward` is enough, with the right `p`. The check
# tries other sizes than those above, so work out `y` inside your function.


# %% tags=["task"]
def derivative_of_one(x, w, b, index): ...


# %%
feedback = check.one_element(derivative_of_one)
print(feedback)
if feedback.passed:
    show(plot_channels(derivative_of_one(x, w, b, (0, 2, 5, 0)), ["derivative of y[0, 2, 5, 0]"]))
    show(plot_filters(w))

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def derivative_of_one(x, w, b, index):
#     p = np.zeros_like(conv(x, w, b))
#     p[index] = 1
#     dx, dw, db = conv_backward(x, w, b, p)
#     return dx
# ```
#
# The result is zero but for a copy of the filter, lying on the pixels that this output read. Those
# pixels are its *receptive field*.
#
# </details>

# %% [markdown]
# ### Task: check the filters' derivative
#
# Above we checked `dx`. Do the same for `dw`, and return what `check_gradient` returns.


# %% tags=["task"]
def check_filters(x, w, b, p): ...


# %%
print(check.filter_derivative(check_filters))

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def check_filters(x, w, b, p):
#     dx, dw, db = conv_backward(x, w, b, p)
#     return check_gradient(lambda moved: (p * conv(x, moved, b)).sum(), w, dw)
# ```
#
# </details>

# %% [markdown]
# ## Chaining layers
#
# Backpropagation is now one rule. Run the layers forward, and keep what each one read. Then go through
# them in reverse, and use the derivative that a layer returns for its input as the $p$ of the layer
# before it.
#
# The ReLU's slope is 1 where its input was positive and 0 elsewhere, so its backward function is a gate:
# `p * (y > 0)`.

# %%
print("y: ", y.ravel()[:8].round(2))
print("p: ", p.ravel()[:8].round(2))
print("dy:", relu_backward(y, p).ravel()[:8].round(2))

# %% [markdown]
# ### Task: two layers
#
# For `z = relu(conv(x, w, b))`, return the derivative of $\langle p, z \rangle$ with respect to `x`.


# %% tags=["task"]
def two_layers_backward(x, w, b, p): ...


# %%
feedback = check.two_layers(two_layers_backward)
print(feedback)
if feedback.passed:
    result = check_gradient(lambda x: (p * relu(conv(x, w, b))).sum(), x, two_layers_backward(x, w, b, p))
    show(result.plot())

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def two_layers_backward(x, w, b, p):
#     y = conv(x, w, b)
#     dy = relu_backward(y, p)
#     dx, dw, db = conv_backward(x, w, b, dy)
#     return dx
# ```
#
# </details>

# %% [markdown]
# **Question.** Why does the convolution receive the ReLU's `dy`, and not `p`? Their shapes are the same.
#
# <details><summary>Answer</summary>
#
# `p` says how the result depends on $z$, and the convolution needs to know how it depends on $y$. Where
# $y$ is negative, a small change in it does not reach $z$ at all. `dy` is `p` times the ReLU's Jacobian:
# the next step in the product from the left.
#
# </details>
#
# ### Task: three layers
#
# Add a second convolution, so that the output is `conv(relu(conv(x, w1)), w2)`. This time return what
# learning needs: `dw1, dw2`. There are no biases, so pass `None` for them to `conv_backward`, which still
# returns three things.


# %% tags=["task"]
def three_layers_backward(x, w1, w2, p): ...


# %%
print(check.three_layers(three_layers_backward))

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def three_layers_backward(x, w1, w2, p):
#     y = conv(x, w1)
#     z = relu(y)
#     dz, dw2, _ = conv_backward(z, w2, None, p)
#     dy = relu_backward(y, dz)
#     dx, dw1, _ = conv_backward(x, w1, None, dy)
#     return dw1, dw2
# ```
#
# </details>

# %% [markdown]
# ## A layer of your own
#
# A block is no more than its two functions. As an example, here is the *L2 loss*. It compares a
# prediction $x$ with the right answer $r$, which is called the *label*:
#
# $$\ell_2(x, r) = \frac{1}{HW} \sum_{n,v,u,c} (x_{n,v,u,c} - r_{n,v,u,c})^2, \qquad
# dx = p \, \frac{2 (x - r)}{HW}.$$
#
# It sums over the batch, and training later divides by the number of images. Its output is one number,
# so $p$ is one number too. Labels are not learnt, so they need no derivative. `Block` joins the two
# functions under a name.


# %%
def l2(x, r):
    _, height, width, _ = x.shape
    return ((x - r) ** 2).sum() / (height * width)


def l2_backward(x, r, p):
    _, height, width, _ = x.shape
    return p * 2 * (x - r) / (height * width)


L2 = Block("my_l2", l2, l2_backward)
r = rng.standard_normal(x.shape)
(result,) = check_block(L2, x, r)  # picks a random p, and checks each derivative that the block returns
show(result)

# %% [markdown]
# The same two functions run on a GPU, where they are handed PyTorch tensors in place of NumPy arrays.
# Arithmetic, `abs` and `.sum()` work on both. For other functions, ask for the library that fits:

# %%
xp = array_namespace(x)  # NumPy here, and PyTorch on a GPU
print(xp.sign(x[0, 0, :5, 0]))

# %% [markdown]
# ### Task: the L1 loss
#
# Write the forward and backward functions of
#
# $$\ell_1(x, r) = \frac{1}{HW} \sum_{n,v,u,c} |x_{n,v,u,c} - r_{n,v,u,c}|.$$
#
# Keep them: in the next lesson you will train with them.


# %% tags=["task"]
def l1(x, r): ...


def l1_backward(x, r, p): ...


# %% [markdown]
# Once they pass, this cell checks them numerically. Then it looks closely at errors near zero, with a
# long step of 0.01.

# %%
feedback = check.l1(l1, l1_backward)
print(feedback)
if feedback.passed:
    show(check_block(Block("my_l1", l1, l1_backward), x, r)[0])

    errors = np.arange(-30, 31) / 1000
    near = errors.reshape(-1, 1, 1, 1)  # a batch of images of one pixel, so that H·W is 1
    zero = np.zeros_like(near)
    result = check_gradient(lambda x: l1(x, zero), near, l1_backward(near, zero, 1), step=0.01)
    slopes = {"yours": (errors, result.given.ravel()), "numerical": (errors, result.numerical.ravel())}
    show(plot_lines(slopes, "x − r", "derivative of the L1 loss"))

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# from array_api_compat import array_namespace
#
#
# def l1(x, r):
#     _, height, width, _ = x.shape
#     return abs(x - r).sum() / (height * width)
#
#
# def l1_backward(x, r, p):
#     _, height, width, _ = x.shape
#     return p * array_namespace(x).sign(x - r) / (height * width)
# ```
#
# </details>

# %% [markdown]
# **Question.** What does the derivative do at and near zero? Is it your function or the checker that is
# wrong there?
#
# <details><summary>Answer</summary>
#
# $|t|$ has a corner at zero, where its slope jumps from −1 to 1 and no derivative exists. Any value
# between the two will do for training, and 0 is the natural one. Near zero your function is right: the
# checker's two points lie on either side of the corner, so it mixes the two slopes. The ReLU has the
# same corner.
#
# Notice too that the slope does not shrink with the error, as that of L2 does. L1 pushes as hard on a
# nearly white pixel as on a very wrong one.
#
# </details>
#
# ## Learning a filter
#
# A `Network` does the bookkeeping of the chain for you. It is a list of named layers, and `with_loss` puts
# a loss at its end. `evaluate` runs it forward and then backward, where `dy=1` is the $p$ of the loss. To
# learn, move each weight a little against its derivative, and repeat:
#
# $$w \leftarrow w - \eta \, dw.$$
#
# This is *gradient descent*, and $\eta$ is the *learning rate*. We will hide the Laplacian, and show a
# network of one random filter only what the Laplacian makes of some noise.

# %%
hidden = np.array([[0.0, -1, 0], [-1, 4, -1], [0, -1, 0]])[:, :, None, None]
noise = rng.standard_normal((1, 32, 32, 1))
label = conv(noise, hidden, pad=1)

network = Network([layers.conv("conv1", (3, 3, 1, 1))]).with_loss(L2)  # named, with the filters' shape
filters = network["conv1"].weights["filters"]
first = filters.copy()
for step in range(41):
    evaluation = evaluate(network, noise, label, dy=1)
    filters -= 0.1 * evaluation.derivatives["conv1.filters"]
    if step % 10 == 0:
        print(f"step {step:2}: loss {evaluation.output:.6f}")
show(plot_filters(np.concatenate([first, filters], axis=3), ["at first", "learnt"]))

# %% [markdown]
# It has found the filter from examples alone. The next lesson does the same with ten thousand weights,
# for a problem to which nobody knows the right ones.
