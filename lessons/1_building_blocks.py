# %% [markdown]
# # 1. Building blocks
#
# By the end of the third lesson you will have trained a network that makes blurred text sharp. It is
# built from just two kinds of block, convolution and the ReLU, and here you will meet both. You need
# to know a little NumPy.
#
# Run the cells in order, with Shift+Enter. At a **question**, decide on your answer before you unfold
# ours. At a **task**, replace the `...` with your code and run that cell; the cell after it checks your
# work and says what is wrong. You can skip a task and come back to it, since the rest runs without it.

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
# A *tensor* is an array with any number of axes. Every block takes a batch of images as one tensor of
# shape $N \times H \times W \times C$: images, height, width and channels. A grey image has one channel
# and a colour image three. Indexing with `None` adds an axis of length 1.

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
# Signal processing calls this *correlation*, and flips the filter for a convolution. A network learns
# its filters, so a flip would change nothing, and it is left out.
#
# Two things follow from the formula. Convolution is *local*: an output depends on only a few nearby
# pixels. And it is *the same everywhere*: shift the input, and the output shifts with it. Both suit
# deblurring, since a letter needs the same repair wherever it stands on the page.
#
# Here is the Laplacian filter. `conv` wants four axes for filters too; you will soon see why. Its
# output can be negative, so we draw it in colour: red is positive, white is zero and blue is negative.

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
# **Question.** What in an image excites the Laplacian, and what leaves it at zero?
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
# `pad` puts a rim of zeros around the input, so that the filter fits in more places. `stride` moves the
# filter by several pixels at a time, which shrinks the output.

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
# The filter can move by the padded size less its own. Count the whole steps in that, and add one for
# the place where it starts.
#
# ```python
# def output_size(size, filter_size, pad, stride):
#     return (size + 2 * pad - filter_size) // stride + 1
# ```
#
# </details>

# %% [markdown]
# Blocks work in double precision (`float64`) or single (`float32`), as long as all their arguments
# agree. Networks are trained in single precision, which is faster and exact enough:

# %%
single = conv(x.astype(np.float32), w.astype(np.float32))
print(f"{single.dtype} differs from {y.dtype} by at most {np.abs(single - y).max():.0e}")

# %% [markdown]
# ## Banks of filters
#
# One filter finds one kind of pattern, so a network applies many at once. Filters are stored as
# $H' \times W' \times C \times K$: there are $K$ of them, and each reads all $C$ channels of the input.
# Each also has a number $b_k$, its *bias*, which is added to all its outputs. In full,
#
# $$y_{n,v,u,k} = b_k + \sum_{i,j,c} w_{i,j,c,k} \, x_{n,\,v+i,\,u+j,\,c}.$$
#
# This bank has the Laplacian and Prewitt's two edge filters.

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
# Three: each filter makes one. They are called *feature channels*, since each is a map of where some
# feature occurs. "Prewitt across" subtracts left from right, so it answers to upright edges.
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
    show(plot_images({"coffee": coffee}))
    show(plot_channels(conv(coffee, colour_bank), ["mean", "red − blue"]))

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
# A network is a series of blocks, called its *layers*, each of which reads the output of an earlier one.
#
# **Question.** What could a network of convolutions alone compute?
#
# <details><summary>Answer</summary>
#
# No more than one convolution can. Each layer is linear, apart from its constant bias, and a linear
# function of a linear function is linear. Two 3×3 filters in a row equal one 5×5 filter, as the next
# cell shows. Depth would make the filter larger, but no cleverer.
#
# </details>

# %%
second = across[:, :, None, None]
both = convolve2d(laplacian, across)[:, :, None, None]  # 5×5: one filter, convolved with the other
print(f"Two layers differ from one by at most {np.abs(conv(conv(x, w), second) - conv(x, both)).max():.0e}")

# %% [markdown]
# So something that is not linear must come between the convolutions. The simplest choice is the
# *rectified linear unit*, which treats each element by itself:
#
# $$\operatorname{relu}(y) = \max(y, 0).$$
#
# A filter followed by a ReLU is a *detector*. It says how strongly its pattern is present, and is silent
# where the opposite is. Here is one, made from the negated Laplacian, on the photo and on some text.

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
# *Max pooling* keeps only the largest value in each window. It records that a feature is near, and
# forgets exactly where. That helps to recognise things, but deblurring must put each pixel in its
# place, so our networks do without it.

# %%
pooled = max_pool(strict, size=8)
print(strict.shape, "becomes", pooled.shape)
show(plot_channels(pooled, ["pooled"]))

# %% [markdown]
# So far we have chosen every weight ourselves. A network has thousands, and must find them by itself.
# For that it needs derivatives, which are the subject of the next lesson.
