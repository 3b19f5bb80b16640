# %% [markdown]
# # 1. Building blocks
#
# A *neural network* is a function made of many simple steps, called *layers*, each of which works on the
# result of an earlier one. The layers contain adjustable numbers, the *weights*. Nobody sets these by
# hand. They are *learnt*: the network is shown examples of inputs with the right outputs, and its weights
# are adjusted until it gives nearly those outputs itself. This is called *training*.
#
# A *convolutional neural network*, or *CNN*, is the kind that suits images. Its main layer, the
# convolution, does the same small calculation at every position in the image.
#
# Networks are trained for two main kinds of task. In *classification* the output is a choice from a list,
# such as which letter an image shows, and it is either right or wrong. In *regression* the output is a
# number, or many, and it can be more or less close. These lessons are about *image regression*: a blurred
# image goes in, and the network gives the brightness of every pixel of the sharp one.
#
# | Lesson | You will |
# |---|---|
# | 1. Building blocks | Meet the two kinds of layer that our CNN is made of |
# | 2. Backpropagation | Work out how each weight should change |
# | 3. Learning to deblur | Train a CNN that makes blurred text sharp |
# | 4. The challenge | Design a better one |
# | 5. Unknown blur | See what more it takes to deblur a real photo |
#
# You need a little NumPy, and from the second lesson on, derivatives and matrix products.
#
# The first four lessons follow the
# [*CNN Practical: Image Regression*](https://www.robots.ox.ac.uk/~vgg/practicals/cnn-reg/index.html) by
# Andrea Vedaldi, Karel Lenc and João Henriques of Oxford's Visual Geometry Group (2016). The experiments,
# the networks and most of the questions are theirs; the text and the Python code are Legibly's.
#
# Run the cells in order, with Shift+Enter. At a **question**, decide what you think before you go on. At
# a **task**, replace the `...` with your code and run that cell; the cell after it checks your work and
# says what is wrong. You can skip a task and come back to it, since the rest runs without it.

# %%
import numpy as np
from scipy.signal import convolve2d
from skimage import color, data

from legibly.blocks import conv, max_pool, relu
from legibly.data import generate_page
from legibly.figures.channels import plot_channels, plot_filters
from legibly.figures.images import plot_images
from legibly.teaching import check, show

# %% [markdown]
# ## Images are tensors
#
# A *tensor* is an array with any number of axes. A grey image has one number for each pixel, and a colour
# image three: red, green and blue. These are its *channels*. Several images that are handled together are
# a *batch*.
#
# The function that a layer computes is called a *block*. Every block takes a batch as one tensor of shape
# $N \times H \times W \times C$: images, height, width and channels. Indexing with `None` adds an axis of
# length 1, which makes our photo a batch of one image with one channel.

# %%
photo = data.camera() / 255  # H×W, from 0 (black) to 1 (white)
x = photo[None, :, :, None]
print(x.shape, x.dtype)
show(plot_images({"x": x}))

# %% [markdown]
# ## Convolution
#
# A *filter* is a small grid of weights. Lay it on the image, multiply each weight by the pixel under
# it, and add the products: that is one pixel of the output. Then slide the filter on and repeat. For a
# grey image $x$ and a filter $w$ of $H' \times W'$ weights,
#
# $$y_{v,u} = \sum_{i=0}^{H'-1} \sum_{j=0}^{W'-1} w_{i,j} \, x_{v+i,\,u+j}.$$
#
# Here $v$ is the row and $u$ the column of the output pixel. (In signal processing this is called
# *correlation*, and a convolution first turns the filter by half a turn. A network learns its filters and
# could as well learn the turned ones, so that step is left out.)
#
# Two things follow from the formula. Convolution is *local*: an output depends on only a few nearby
# pixels. And it is *the same everywhere*: shift the input, and the output shifts with it. Both suit
# deblurring, since a letter needs the same repair wherever it stands on the page.
#
# Here is a well-known filter of 3×3 weights, the *Laplacian*. `conv` wants four axes for filters too; you
# will soon see why. The output can be negative, so we draw it in colour: red is positive, white is zero
# and blue is negative.

# %%
laplacian = np.array([[0.0, -1, 0], [-1, 4, -1], [0, -1, 0]])
w = laplacian[:, :, None, None]
y = conv(x, w)
print(x.shape, "becomes", y.shape)
show(plot_channels(y, ["Laplacian"]))

# %% [markdown]
# **Question.** Why is the output smaller than the input? What size would a 5×5 filter give?
#
# <details><summary>Answer</summary>
#
# The filter goes only where all of it fits. In $H$ rows, a filter of $H'$ rows has $H - H' + 1$
# places. So 512 becomes 510 here, and would become 508.
#
# </details>
#
# **Question.** Where in an image is the Laplacian's output large, and where is it zero?
#
# <details><summary>Answer</summary>
#
# It gives four times the difference between a pixel and the mean of its four neighbours. That is zero
# on a flat area, however bright, and on an even slope. It is large at spots and thin lines, and along
# edges: positive on their bright side and negative on their dark side.
#
# </details>
#
# ### Task: convolve by hand
#
# Write the formula with loops over the output's pixels. `image` and `weights` have two axes each, and
# need not be square.


# %% tags=["task"]
def my_conv(image, weights): ...


# %%
print(check.convolution(my_conv))

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def my_conv(image, weights):
#     height, width = weights.shape
#     result = np.empty((image.shape[0] - height + 1, image.shape[1] - width + 1))
#     for v in range(result.shape[0]):
#         for u in range(result.shape[1]):
#             result[v, u] = (image[v : v + height, u : u + width] * weights).sum()
#     return result
# ```
#
# </details>

# %% [markdown]
# ## Padding, stride and precision
#
# *Padding* puts a border of zeros, `pad` pixels wide, on every side of the input, so that the filter fits
# in more places. The *stride* is how many pixels the filter moves at a time. A stride above 1 shrinks the
# output.

# %%
for pad, stride in (0, 1), (1, 1), (1, 2), (0, 4):
    print(f"pad {pad}, stride {stride}:", conv(x, w, pad=pad, stride=stride).shape)

# %% [markdown]
# ### Task: predict the size
#
# Return the length of the output along one axis, for an input of `size` pixels.


# %% tags=["task"]
def output_size(size, filter_size, pad, stride): ...


# %%
print(check.output_size(output_size))

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# The distance that the filter can travel is the padded size minus the filter's size. Count the whole
# strides in that distance, and add one for the place where the filter starts.
#
# ```python
# def output_size(size, filter_size, pad, stride):
#     return (size + 2 * pad - filter_size) // stride + 1
# ```
#
# </details>

# %% [markdown]
# A computer keeps about 16 digits of a number in *double precision* (`float64`), and about 7 in *single
# precision* (`float32`). Blocks work in either, as long as all their arguments have the same. Networks
# are trained in single precision, which is faster and exact enough:

# %%
single = conv(x.astype(np.float32), w.astype(np.float32))
print(f"{single.dtype} differs from {y.dtype} by at most {np.abs(single - y).max():.0e}")

# %% [markdown]
# ## Banks of filters
#
# One filter finds one kind of pattern, so a network applies many at once: a *bank* of filters. A bank is
# stored as $H' \times W' \times C \times K$: there are $K$ filters, and each reads all $C$ channels of
# the input. Each also has a number $b_k$, its *bias*, which is added to all its outputs. In full, for
# image $n$ of the batch and filter $k$,
#
# $$y_{n,v,u,k} = b_k + \sum_{i,j,c} w_{i,j,c,k} \, x_{n,\,v+i,\,u+j,\,c}.$$
#
# The channels of $y$ are called *feature channels*, since each is a map of where some pattern, or
# *feature*, occurs. This bank holds the Laplacian and two filters that find edges, named after Judith
# Prewitt.

# %%
across = np.array([[-1.0, 0, 1], [-1, 0, 1], [-1, 0, 1]])
bank = np.stack([laplacian, across, across.T], axis=-1)[:, :, None, :]
names = ["Laplacian", "Prewitt across", "Prewitt down"]
print(bank.shape)
show(plot_filters(bank, names))

# %% [markdown]
# **Question.** How many channels will `conv(x, bank)` have? Which will show the tripod's upright pole
# best?
#
# <details><summary>Answer</summary>
#
# Three: each filter makes one. "Prewitt across" subtracts left from right, so it responds to upright
# edges.
#
# </details>

# %%
show(plot_channels(conv(x, bank), names))

# %% [markdown]
# A batch goes through in one call. Each image is filtered by itself, with the same filters.

# %%
batch = np.stack([photo, color.rgb2gray(data.astronaut())])[..., None]
features = conv(batch, bank)
print(batch.shape, "becomes", features.shape)
show(plot_channels(features, names))

# %% [markdown]
# **Question.** What are the third and the fourth axis of the filters for? What shape must a bank of
# eight 3×3 filters have, if it is to read `features`?
#
# <details><summary>Answer</summary>
#
# The third runs over the input's channels, and is summed away. The fourth runs over the filters, and
# becomes the output's channels. `features` has three channels, so the bank must be 3×3×3×8. The number
# of images plays no part.
#
# </details>
#
# ### Task: filter a colour photo
#
# Make a bank of two 1×1 filters for a photo whose channels are red, green and blue. The first should
# give the mean of the three colours, and the second red minus blue.

# %% tags=["task"]
colour_bank = ...

# %%
feedback = check.colour_filters(colour_bank)
print(feedback)
if feedback.passed:
    coffee = data.coffee()[None] / 255
    mixed = conv(coffee, colour_bank)
    show(plot_images({"coffee": coffee, "mean of its colours": mixed[..., :1]}))
    show(plot_channels(mixed[..., 1:], ["red − blue"]))

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# colour_bank = np.zeros((1, 1, 3, 2))
# colour_bank[0, 0, :, 0] = 1 / 3
# colour_bank[0, 0, :, 1] = [1, 0, -1]
# ```
#
# </details>

# %% [markdown]
# ## The ReLU
#
# A function is *linear* if it only multiplies its inputs by constants and adds the products, as a filter
# does. The next cell applies two 3×3 filters, one after the other, and compares the result with that of a
# single 5×5 filter.

# %%
second = across[:, :, None, None]
both = convolve2d(laplacian, across)[:, :, None, None]  # 5×5: one filter, convolved with the other
print(f"Two layers differ from one by at most {np.abs(conv(conv(x, w), second) - conv(x, both)).max():.0e}")

# %% [markdown]
# **Question.** What could a network of convolutions alone compute?
#
# <details><summary>Answer</summary>
#
# No more than one convolution can. Each layer is linear, apart from its constant bias, and a linear
# function of a linear function is linear. More layers would make the filter larger, but it would still be
# one filter.
#
# </details>
#
# Between its convolutions, a CNN has blocks that are not linear. The simplest is the *rectified linear
# unit*, or *ReLU*, which sets every negative element to zero:
#
# $$\operatorname{relu}(y) = \max(y, 0).$$
#
# A filter followed by a ReLU is a *detector*. Its output, or *response*, says how strongly the filter's
# pattern is present, and is zero where the opposite pattern is. Here is one, made from the negated
# Laplacian, on the photo and on some text.

# %%
responses = conv(x, -w)
show(plot_channels(np.concatenate([responses, relu(responses)], axis=3), ["before the ReLU", "after it"]))

text = generate_page(0, shape=(96, 160)).pixels[None, :, :, None] / 255
both_signs = relu(conv(text, np.concatenate([w, -w], axis=3)))
show(plot_channels(both_signs, ["Laplacian, then ReLU", "negated Laplacian, then ReLU"]))

# %% [markdown]
# **Question.** Why did we negate the Laplacian? What does the detector prefer now?
#
# <details><summary>Answer</summary>
#
# The ReLU keeps only one sign, so the filter's sign decides what survives. The Laplacian is positive
# where a pixel is brighter than its neighbours: on the paper beside each stroke. Negated, it prefers
# pixels that are darker than their neighbours: dark spots, the dark side of an edge, and ink.
#
# </details>
#
# ## The bias
#
# Now give the detector a bias of −0.2.

# %%
plain, strict = relu(conv(x, -w)), relu(conv(x, -w, np.array([-0.2])))
print(
    f"{(plain > 0).mean():.0%} of the pixels respond without the bias, and {(strict > 0).mean():.0%} with it"
)
show(plot_channels(np.concatenate([plain, strict], axis=3), ["no bias", "bias −0.2"], limit=0.2))

# %% [markdown]
# **Question.** Has the bias made the detector more selective?
#
# <details><summary>Answer</summary>
#
# Yes. $\max(y - 0.2, 0)$ is zero until $y$ passes 0.2, so the bias is a threshold. Noise and faint
# texture fall below it, and only strong contrast is left. A network learns its thresholds along with
# its filters.
#
# </details>
#
# ### Task: set the threshold
#
# Find the bias with which 1% of `responses` get through the ReLU. You can search by hand, or let
# `np.quantile` do it.

# %% tags=["task"]
bias = ...

# %%
print(check.bias(bias, responses))

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# A response gets through if it is above minus the bias.
#
# ```python
# bias = -np.quantile(responses, 0.99)
# ```
#
# </details>

# %% [markdown]
# ## Pooling
#
# *Max pooling* cuts the image into small squares, here of 8×8 pixels, and keeps only the largest value in
# each. It records that a feature is near, and forgets exactly where. That helps in classification, but
# deblurring must put each pixel in its place, so our networks do without it.

# %%
pooled = max_pool(strict, size=8)
print(strict.shape, "becomes", pooled.shape)
show(plot_channels(pooled, ["pooled"]))

# %% [markdown]
# So far we have chosen every weight ourselves. A network has thousands, and must find them by itself.
# For that it needs derivatives, which are the subject of the next lesson.
