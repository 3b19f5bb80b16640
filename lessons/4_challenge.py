# %% [markdown]
# # The challenge
#
# Design and train a network that deblurs better than those of the last lesson, for less work.
#
# It is scored on twelve fixed pages, generated and blurred like the training pages but not among them.
# *Quality* is their mean PSNR. *Cost* is the multiply-adds that its convolutions take for each pixel. One
# network **beats** another if it is better in one of the two and no worse in the other.
#
# You have three rivals: `small` and `large`, trained as in the last lesson, and `shipped`, the network
# that comes with Legibly. That one gets a single pass here, without the search for the blur that
# `legibly deblur` adds. Everyone gets the same pages, so you can compare scores with your friends.
# Never train on these pages, and choose between your ideas by the validation PSNR.

# %%
import legibly
from legibly.data import open_dataset
from legibly.figures.images import plot_images
from legibly.network import Network, layers
from legibly.teaching import challenge_pages, check, generated_tiles, new_run, rank, show

EPOCHS = 20
dataset = open_dataset(generated_tiles())
attempts = {}

# %% [markdown]
# ## Things to try
#
# Change one thing at a time, so that you know what helped.
#
# | Idea | How |
# |---|---|
# | More layers | Further pairs of `layers.conv` and `layers.relu`, each with its own name |
# | More or fewer filters | The last number of a shape, and the third of the next |
# | Larger filters | `(5, 5, 32, 32)` |
# | Pairs of rank-1 filters | `(1, 7, 32, 32)`, then `(7, 1, 32, 32)` |
# | Dilation | `layers.conv(..., dilation=2)` |
# | Fold 2×2 pixels into 4 channels | `layers.space_to_depth` first, and `layers.depth_to_space` last |
# | A skip connection | `layers.add("sum", "conv3", "relu1")` adds two earlier layers' outputs |
# | Predict only the correction | The setting `"predicts": "residual"` adds the input to the output |
# | The L1 loss | `"loss": "l1"` |
# | Another optimiser | `"optimizer": "adam"`, with a `"learning_rate"` near 0.003 |
# | A rate that falls | `"schedule": "cosine"` |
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
# Folding the image makes every layer four times cheaper and lets it see twice as far, which pays for
# more layers. Predicting the correction spares the network from copying its input, and a small `gain`
# starts that correction near zero. Adam gives each weight its own step size.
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
# There is plenty of room above it. How high can you get for the cost of the small network? And how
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
