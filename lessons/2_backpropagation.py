# %% [markdown]
# # 2. Backpropagation
#
# A network learns by making one number smaller: its *loss*, which says how wrong its output is. To know
# which way to change a weight, it needs the derivative of the loss with respect to that weight.
# *Backpropagation* finds the derivatives for all the weights together, at about twice the cost of running
# the network once. In this lesson you will do it by hand, check it numerically, and write a layer of your
# own.

# %%
import inspect

import numpy as np
from array_api_compat import array_namespace

from legibly.blocks import Block, check_block, check_gradient, conv, conv_backward, relu, relu_backward
from legibly.figures.chain import plot_chain
from legibly.figures.channels import plot_channels, plot_filters
from legibly.figures.lines import plot_lines
from legibly.network import Network, evaluate, layers
from legibly.teaching import check, show

rng = np.random.default_rng(0)

# %% [markdown]
# ## The chain rule
#
# Our networks are *chains*: layer $l$ takes the result of the layer before it and its own weights, and
# computes $x_l = f_l(x_{l-1}, w_l)$. The input is $x_0$. The last layer compares the network's output
# with the right answer, which is called the *label*, and gives the loss $x_L$.
#
# We write $dw_l$ as short for $\partial x_L / \partial w_l$, the derivative of the loss with respect to
# $w_l$, and likewise $dx_l$. (The sign $\partial$ marks a *partial* derivative: one variable moves, and
# the others are held still.) Here is a chain of four layers. The *forward pass* computes the values from
# left to right, and the *backward pass* computes the derivatives from right to left.

# %%
show(plot_chain([("convolution", True), ("ReLU", False), ("convolution", True), ("loss", False)]))

# %% [markdown]
# Begin with a chain in which everything is a single number. With $r$ for the label,
#
# $$x_1 = w \, x_0, \qquad x_2 = \max(x_1, 0), \qquad x_3 = (x_2 - r)^2.$$
#
# The *chain rule* says that the slope of a function of a function is the product of their slopes. So
#
# $$\frac{\partial x_3}{\partial w} = \frac{\partial x_3}{\partial x_2} \cdot
# \frac{\partial x_2}{\partial x_1} \cdot \frac{\partial x_1}{\partial w}.$$
#
# Take $x_0 = 2$, $w = 3$ and $r = 1$. The forward pass gives $x_1 = 6$, $x_2 = 6$ and $x_3 = 25$. The
# backward pass starts from $dx_3 = 1$, and multiplies by one layer's slope at each step:
#
# | Layer | Its slope | The product so far |
# |---|---|---|
# | Loss | $2 (x_2 - r) = 10$ | $dx_2 = 1 \cdot 10 = 10$ |
# | ReLU | $1$, since $x_1 > 0$ | $dx_1 = 10 \cdot 1 = 10$ |
# | Multiplication | $x_0 = 2$, with respect to $w$ | $dw = 10 \cdot 2 = 20$ |
#
# So raising $w$ by 0.001 should raise the loss by about 0.02:

# %%
before, after = ((max(weight * 2, 0) - 1) ** 2 for weight in (3, 3.001))
print(f"The loss goes from {before} to {after:.6f}")

# %% [markdown]
# That is all of backpropagation. The rest of this lesson does the same with tensors in place of numbers.
#
# ## The chain rule on tensors
#
# A layer $y = f(x)$ with many inputs and many outputs has a slope for each pair of an input and an
# output. To set these out, list the elements of a tensor in one long column, row after row. That column
# is written $\operatorname{vec} x$, and in NumPy it is `x.ravel()`. For example, a filter of one row with
# the weights 2 and 5 turns this 2×3 image into a 2×2 one:
#
# $$x = \begin{pmatrix} 1 & 2 & 3 \\ 4 & 5 & 6 \end{pmatrix}, \qquad
# \operatorname{vec} x = \begin{pmatrix} 1 \\ 2 \\ 3 \\ 4 \\ 5 \\ 6 \end{pmatrix}, \qquad
# y = \begin{pmatrix} 12 & 19 \\ 33 & 40 \end{pmatrix}, \qquad
# \operatorname{vec} y = \begin{pmatrix} 12 \\ 19 \\ 33 \\ 40 \end{pmatrix}.$$
#
# The slopes now form a matrix, the layer's *Jacobian* $J$, with a row for each output and a column for
# each input. The first output is 2 times the first input plus 5 times the second, which gives the first
# row, and so on:
#
# $$J_{ij} = \frac{\partial (\operatorname{vec} y)_i}{\partial (\operatorname{vec} x)_j}, \qquad
# J = \begin{pmatrix} 2 & 5 & 0 & 0 & 0 & 0 \\ 0 & 2 & 5 & 0 & 0 & 0 \\
# 0 & 0 & 0 & 2 & 5 & 0 \\ 0 & 0 & 0 & 0 & 2 & 5 \end{pmatrix}.$$
#
# We can measure it. Raise one input by 1, and the change in the outputs is that input's column. (A step
# as long as 1 gives the exact slope only because convolution is linear.)

# %%
image = np.arange(1.0, 7).reshape(1, 2, 3, 1)
pair = np.array([2.0, 5]).reshape(1, 2, 1, 1)  # the filter
steps = np.eye(6).reshape(6, *image.shape)  # each is 1 at one pixel, and 0 at the others
jacobian = np.column_stack([(conv(image + step, pair) - conv(image, pair)).ravel() for step in steps])
print("vec x:", image.ravel())
print("vec y:", conv(image, pair).ravel())
print(jacobian)

# %% [markdown]
# In a chain, an input affects a later value through every element in between, and these effects add up.
# Multiplying slopes and adding the products is just what a matrix product does, so the chain rule keeps
# its form. Write $J_l$ for the Jacobian of layer $l$ with respect to its input, and $J^w_l$ for that with
# respect to its weights. Then the derivatives of the loss for the weights of layer $l$ are
#
# $$(\operatorname{vec} dw_l)^\top = J_L \, J_{L-1} \cdots J_{l+1} \, J^w_l,$$
#
# where $\top$, the *transpose*, lays a column down as a row.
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
# We can do without the Jacobians, by choosing the order of the multiplications. The loss is one number,
# so $J_L$ is a single row. A row times a matrix is again a row. Multiply from the left, and all you ever
# hold is a row with as many elements as one tensor.
#
# So a layer only needs a way to multiply a row by its Jacobian. Reshape that row into a tensor $p$ with
# the shape of the output $y$. Call the number $\langle p, y \rangle = \sum_i p_i \, y_i$, which is
# `(p * y).sum()`, the *projection* of $y$ on $p$. Its derivative with respect to input $j$ is
#
# $$\frac{\partial \langle p, y \rangle}{\partial x_j} = \sum_i p_i \frac{\partial y_i}{\partial x_j}
# = \sum_i p_i \, J_{ij},$$
#
# and that is element $j$ of the row times the Jacobian. So the product that we need is the derivative of
# one number, which we can work out directly.
#
# A block's *backward* function computes just this. It takes the block's arguments and $p$, and returns
# the derivative of $\langle p, y \rangle$ with respect to each argument: for a convolution, `dx`, `dw`
# and `db`. When $p$ is the derivative of the loss with respect to $y$, these are derivatives of the loss
# too. Here is the small example, both ways:

# %%
row = np.array([1.0, -1, 2, 3])
from_backward = conv_backward(image, pair, None, row.reshape(1, 2, 2, 1))[0]  # None: there is no bias
print("row times Jacobian:", row @ jacobian)
print("conv_backward's dx:", from_backward.ravel())

# %% [markdown]
# ## The derivatives of a convolution
#
# Take one grey image and one filter, and put the formula for $y$ into the projection:
#
# $$\langle p, y \rangle = \sum_{v,u} p_{v,u} \Big( b + \sum_{i,j} w_{i,j} \, x_{v+i,\,u+j} \Big).$$
#
# Multiplied out, this is a sum in which no term holds any variable twice. So the derivative with respect
# to a variable is the sum of all that it is multiplied by.
#
# **The bias** is multiplied by every $p_{v,u}$, and **the weight** $w_{i,j}$ by
# $p_{v,u} \, x_{v+i,\,u+j}$ at every position $(v, u)$:
#
# $$db = \sum_{v,u} p_{v,u}, \qquad dw_{i,j} = \sum_{v,u} p_{v,u} \, x_{v+i,\,u+j}.$$
#
# **The pixel** $x_{s,t}$ appears in the terms where $v + i = s$ and $u + j = t$. For each weight
# $w_{i,j}$ there is one such term, with $v = s - i$ and $u = t - j$:
#
# $$dx_{s,t} = \sum_{i,j} w_{i,j} \, p_{s-i,\,t-j},$$
#
# where $p$ counts as zero beyond its edges. Both are convolutions again! For $dw$, the image is filtered
# with $p$ as the filter. For $dx$, $p$ is padded with zeros and filtered with $w$, which the minus signs
# turn by half a turn.

# %%
x = rng.standard_normal((1, 10, 10, 1))
w = rng.standard_normal((3, 3, 1, 1))
p = rng.standard_normal((1, 8, 8, 1))
dx, dw, db = conv_backward(x, w, np.zeros(1), p)
print("db agrees:", np.allclose(db, p.sum()))
print("dw agrees:", np.allclose(dw, conv(x, p.reshape(8, 8, 1, 1)).reshape(w.shape)))
print("dx agrees:", np.allclose(dx, conv(p, w[::-1, ::-1], pad=2)))

# %% [markdown]
# With a batch of images $n$, channels $c$ and filters $k$, the reasoning is the same and the sums are
# longer:
#
# $$db_k = \sum_{n,v,u} p_{n,v,u,k}, \qquad
# dw_{i,j,c,k} = \sum_{n,v,u} p_{n,v,u,k} \, x_{n,\,v+i,\,u+j,\,c}, \qquad
# dx_{n,s,t,c} = \sum_{i,j,k} w_{i,j,c,k} \, p_{n,\,s-i,\,t-j,\,k}.$$
#
# A tensor of derivatives such as $dw$ is called a *gradient*. From here on we use two filters.

# %%
w = rng.standard_normal((3, 3, 1, 2))
b = rng.standard_normal(2)

y = conv(x, w, b)
p = rng.standard_normal(y.shape)
dx, dw, db = conv_backward(x, w, b, p)
print("y: ", y.shape, " p: ", p.shape)
print("x: ", x.shape, " w: ", w.shape, " b: ", b.shape)
print("dx:", dx.shape, " dw:", dw.shape, " db:", db.shape)

# %% [markdown]
# **Question.** Why does each gradient have the shape of its argument, whatever the shape of $y$?
#
# <details><summary>Answer</summary>
#
# $\langle p, y \rangle$ is one number, so it has one slope for each element of the argument. The axes of
# $y$ have been summed away.
#
# </details>
#
# ## Checking a derivative
#
# A wrong derivative raises no error: the network just learns badly. So always compare it with the
# definition. For a function $g$ that gives one number, and $e_i$ a tensor of zeros with a one at $i$,
#
# $$\frac{\partial g}{\partial x_i} = \lim_{h \to 0} \frac{g(x + h e_i) - g(x - h e_i)}{2h}.$$
#
# `check_gradient` estimates this for each $i$ with a small $h$, and compares that *numerical* derivative
# with the one that it is given. Our $g$ is the projection.


# %%
def projected(x):
    return (p * conv(x, w, b)).sum()


result = check_gradient(projected, x, dx)
show(result)
show(result.plot())

# %% [markdown]
# The *error* is the largest difference, divided by the largest derivative. In the figure, the difference
# has its own colour scale: look at the power of ten above it. The checker is short enough to read.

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
# Is a smaller step always better? Here is the error in checking a curved function, $\sum_i \sin x_i$,
# whose gradient is $\cos x$.

# %%
print("step    float64  float32")
for step in 1e-1, 1e-2, 1e-4, 1e-6, 1e-10:
    checks = [check_gradient(lambda x: np.sin(x).sum(), t, np.cos(t), step) for t in (x, x.astype("float32"))]
    print(f"{step:.0e}   {checks[0].error:.0e}    {checks[1].error:.0e}")

# %% [markdown]
# With a long step, the function curves between the two points, so the estimate is off. With a very short
# one, the two values are so close that their difference is mostly rounding error. That happens far sooner
# in single precision, so check derivatives in `float64`.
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
# The result is zero everywhere except for a copy of the filter, which lies on the pixels that this output
# was computed from.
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
# Backpropagation is now one rule, the one in the diagram at the top. Run the layers forward, and keep
# each one's input. Then go through them in reverse, and use the derivative that a layer returns for its
# input as the $p$ of the layer before it.
#
# The ReLU's slope is 1 where its input $y$ was positive and 0 elsewhere. So its backward function,
# `relu_backward(y, p)`, lets $p$ through in some places and blocks it in the others: it is `p * (y > 0)`.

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
# A block is no more than its forward and backward functions. As an example, here is the *L2 loss*. It
# compares the network's output $x$, its *prediction*, with the label $r$, by adding up the squared
# errors. With $i$ running over all the elements, and images of $H \times W$ pixels,
#
# $$\ell_2(x, r) = \frac{1}{HW} \sum_i (x_i - r_i)^2.$$
#
# The output is one number, so $p$ is one number too, and the projection is $p \, \ell_2$. Only one term
# of the sum contains a given $x_i$. The others are constants, with slope zero, which leaves
#
# $$dx_i = \frac{\partial (p \, \ell_2)}{\partial x_i}
# = \frac{p}{HW} \, \frac{\partial (x_i - r_i)^2}{\partial x_i} = p \, \frac{2 (x_i - r_i)}{HW}.$$
#
# Labels are not learnt, so they need no derivative. The loss sums over the batch, and training later
# divides by the number of images. `Block` joins the two functions under a name.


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
# Large networks are trained on a *GPU*, a graphics processor, which does thousands of multiplications at
# once. The same two functions run there, but they are handed the tensors of the library PyTorch in place
# of NumPy arrays. Arithmetic, `abs` and `.sum()` work on both. For other functions, `array_namespace`
# gives you whichever library the array belongs to:

# %%
xp = array_namespace(x)  # NumPy here, and PyTorch on a GPU
print(xp.exp(x[0, 0, :5, 0]))

# %% [markdown]
# ### Task: the L1 loss
#
# Write the forward and backward functions of the *L1 loss*, which adds up the absolute errors:
#
# $$\ell_1(x, r) = \frac{1}{HW} \sum_i |x_i - r_i|.$$
#
# Keep them: in the next lesson you will train with them. You may find `xp.sign` useful.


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
# A `Network` does the bookkeeping of the chain for you. It is a list of named layers, and `with_loss`
# puts a loss at its end. `evaluate` runs it forward and then backward, where `dy=1` is the $p$ of the
# loss.
#
# A weight with a positive derivative should get smaller, and one with a negative derivative larger. So to
# learn, take a small step against the gradient, and repeat. With $\leftarrow$ for "becomes",
#
# $$w \leftarrow w - \eta \, dw.$$
#
# This is *gradient descent*, and the small number $\eta$ is the *learning rate*. As a test, we filter an
# image of random numbers with the Laplacian. A network of one random filter is given that image as its
# input and the result as its label. It never sees the Laplacian itself.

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
