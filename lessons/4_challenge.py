# %% [markdown]
# # 4. The challenge
#
# Design and train a network that deblurs better than those of the last lesson, for less work.
#
# It is scored on a test set of twelve pages, generated and blurred like the training pages but not among
# them. *Quality* is their mean PSNR. *Cost* is the multiply-adds that its convolutions take for each
# pixel. One network **beats** another if it is better in one of the two and no worse in the other.
#
# You have three rivals: `small` and `large`, trained as in the last lesson, and `shipped`, the network
# that comes with Legibly. That one is run just once here, without the further steps that the next lesson
# explains. Everyone gets the same pages, so you can compare scores with your friends. To keep the test
# fair, never train on these pages, and choose between your ideas by the validation PSNR.

# %%
import numpy as np

import legibly
from legibly.blocks import depth_to_space, space_to_depth
from legibly.data import open_dataset
from legibly.figures.images import plot_images
from legibly.network import Network, layers
from legibly.teaching import challenge_pages, check, generated_tiles, new_run, rank, show

EPOCHS = 20
dataset = open_dataset(generated_tiles())
attempts = {}

# %% [markdown]
# ## Three more tools
#
# ### Skip connections
#
# In a chain, each layer reads only the one before it. A *skip connection* adds the output of an earlier
# layer to that of a later one, so that the layers between them, $f$, compute only a correction:
#
# $$y = x + f(x).$$
#
# This helps in two ways. What was right in $x$ is kept without having to be learnt. And the slope of $y$
# is 1 plus that of $f$, so gradients reach the early layers even where the slopes of $f$ are small.
#
# `layers.add` makes one, from the names of two layers whose outputs have the same shape:

# %%
with_skip = Network(
    [
        layers.conv("conv1", (3, 3, 1, 8)),
        layers.relu("relu1"),
        layers.conv("conv2", (3, 3, 8, 8)),
        layers.relu("relu2"),
        layers.conv("conv3", (3, 3, 8, 8), gain=0.1),
        layers.add("sum", "conv3", "relu1"),
        layers.conv("prediction", (3, 3, 8, 1)),
    ]
)
show(with_skip)

# %% [markdown]
# `gain=0.1` makes that layer's first, random filters ten times smaller, so the correction starts near
# zero.
#
# A skip connection can also go round the whole network. The network then predicts the *residual*, the
# sharp image minus the blurred one, and the input is added to its output.
#
# ### Folding
#
# *Folding*, also called *space-to-depth*, turns each square of 2×2 pixels into one pixel with four
# channels. No value is lost, and *depth-to-space* unfolds them again.

# %%
image = np.arange(16.0).reshape(1, 4, 4, 1)
folded = space_to_depth(image)
print(image[0, :, :, 0])
print(image.shape, "becomes", folded.shape, "and its first pixel holds", folded[0, 0, 0])
print("Unfolded, it agrees:", np.array_equal(depth_to_space(folded), image))

# %% [markdown]
# A folded image has a quarter as many pixels, so a convolution of the same shape costs a quarter as much.
# Its pixels are twice as far apart, so a filter reaches twice as far. The price is that each pixel's
# channels must now describe four pixels of the page. The first convolution reads 4 channels, and the last
# needs 4 filters, which unfold into one grey image.
#
# ### Adam
#
# SGD has one learning rate for all the weights, so those with small gradients hardly move. The optimiser
# *Adam* gives each weight a step that suits it. For each one it keeps a running mean $m$ of the gradient
# $g$, and a running mean $s$ of its square:
#
# $$m \leftarrow 0.9 \, m + 0.1 \, g, \qquad s \leftarrow 0.999 \, s + 0.001 \, g^2, \qquad
# w \leftarrow w - \eta \, \frac{m}{\sqrt{s}}.$$
#
# If a weight's gradient keeps its value, $m / \sqrt{s}$ is $\pm 1$, and the weight moves by $\eta$
# however small that gradient is. If the gradient keeps changing sign, $m$ is near zero and the weight
# stays. (The full rule also corrects for $m$ and $s$ starting at zero, and avoids dividing by zero.) Adam
# needs a smaller $\eta$ than SGD does.
#
# With either optimiser, long steps are good at first and short ones at the end. A *schedule* changes
# $\eta$ during the run. The `"cosine"` schedule raises it over the first steps, and lowers it smoothly to
# zero by the last.
#
# ## Things to try
#
# Change one thing at a time, so that you know what helped.
#
# | Idea | How |
# |---|---|
# | More layers | Further pairs of `layers.conv` and `layers.relu`, each with its own name |
# | More or fewer filters | The last number of a layer's shape, and the third number of the next layer's |
# | Larger filters | `(5, 5, 32, 32)` |
# | Pairs of rank-1 filters | `(1, 7, 32, 32)`, then `(7, 1, 32, 32)` |
# | Dilation | `layers.conv(..., dilation=2)` |
# | Folding | `layers.space_to_depth("fold")` first, and `layers.depth_to_space("unfold")` last |
# | A skip connection | `layers.add`, as above |
# | Predict the residual | The setting `"predicts": "residual"` |
# | The L1 loss | `"loss": "l1"` |
# | Adam | `"optimizer": "adam"`, with a `"learning_rate"` near 0.003 |
# | A schedule | `"schedule": "cosine"` |
#
# ### Task: beat the large network
#
# This is the small network again. Edit it and its settings, then run this cell and the next.

# %% tags=["task"]
network = Network(
    [
        layers.conv("conv1", (3, 3, 1, 32)),
        layers.relu("relu1"),
        layers.conv("conv2", (3, 3, 32, 32)),
        layers.relu("relu2"),
        layers.conv("prediction", (3, 3, 32, 1)),
    ]
)
settings = {"epochs": EPOCHS, "optimizer": "sgd", "learning_rate": 0.02}

# %% [markdown]
# Each time, this trains from the start in a new folder, and adds the result to your earlier attempts.

# %%
feedback = check.deblurring_network(network)
print(feedback.message)
if feedback.passed:
    run = new_run("mine")
    model = attempts[run.name] = legibly.train(network, dataset, run=run, **settings)

    ranking = rank(attempts)
    show(ranking)
    show(ranking.plot())
    blurred, sharp = (pages[:1, 100:260, 100:300] for pages in challenge_pages())
    show(plot_images({"blurred": blurred, run.name: model(blurred), "sharp": sharp}))

# %% [markdown] tags=["solution"]
# <details><summary>One solution</summary>
#
# This folds the image, and spends the saving on more layers. It predicts the residual, starting near
# zero, and trains with Adam under the cosine schedule.
#
# ```python
# body = [layers.space_to_depth("fold"), layers.conv("conv1", (3, 3, 4, 32)), layers.relu("relu1")]
# for number in 2, 3, 4:
#     body += [layers.conv(f"conv{number}", (3, 3, 32, 32)), layers.relu(f"relu{number}")]
# network = Network([*body, layers.conv("last", (3, 3, 32, 4), gain=0.1), layers.depth_to_space("unfold")])
# settings = {
#     "epochs": EPOCHS,
#     "optimizer": "adam",
#     "learning_rate": 0.003,
#     "schedule": "cosine",
#     "predicts": "residual",
# }
# ```
#
# You can do much better still. How high can you get for the cost of the small network? And how
# cheap can a network be and still match the large one?
#
# </details>

# %% [markdown]
# **Question.** Suppose that you beat the shipped network. Is yours then the better one for real photos?
#
# <details><summary>Answer</summary>
#
# The score cannot say. It measures one exact blur, without noise, on a few fonts at nearly one size, and
# a network can gain a great deal by counting on all of that. A camera promises none of it. To see for
# yourself, give your run's folder to `legibly deblur photo.jpg --model out/lessons/mine-1`.
#
# </details>
#
# The last lesson tries these networks on a blur that they were not trained for.
