# %% [markdown]
# # 3. Learning to deblur
#
# Blurring is easy and undoing it is hard, because a blur all but erases fine detail. Yet you can read
# blurred text, since you know what letters look like. A network can learn that too, from pairs of blurred
# and sharp images, and those are free: take any sharp page and blur it.
#
# This lesson needs the library PyTorch, which updates the weights: in Legibly's folder, run
# `pip install ".[train]"`. All its training takes a minute or two on a laptop. What it writes goes into
# `out/lessons`.

# %%
import numpy as np

import legibly
from legibly.blocks import L2_LOSS, Block
from legibly.data import as_dataset, open_dataset
from legibly.figures.channels import plot_channels, plot_filters
from legibly.figures.images import plot_images, plot_receptive_fields
from legibly.figures.lines import plot_lines
from legibly.network import Model, Network, evaluate, large, layers
from legibly.teaching import check, generated_tiles, new_run, psnr, read_history, receptive_field, show

EPOCHS = 20
DEVICE = "cpu"  # or "cuda" for an NVIDIA GPU, or "mps" for Apple's

# %% [markdown]
# ## The data
#
# We generate 57 pages of 512×512 pixels in various fonts, and blur each with a 5×5 *Gaussian* filter. Its
# weights add up to 1, and fall off with the distance $d$ from its centre as $e^{-d^2 / 2\sigma^2}$, here
# with $\sigma = 2$. Then we cut the pages into *tiles* of 64×64, and drop those that are nearly blank.
#
# A network can do well on examples that it has seen, and badly on new ones. So examples are kept in three
# separate sets:
#
# | Set | What it is for | Here |
# |---|---|---|
# | *Training set* | The network learns its weights from it | The tiles of three quarters of the pages |
# | *Validation set* | You compare networks and settings on it | The tiles of the other pages |
# | *Test set* | A final score, once all is chosen | Twelve more pages, in the challenge |
#
# The network never learns from the validation set. But if you try many ideas and keep the one that scores
# best there, part of its lead is luck. The test set has had no part in any choice, so its score is fair.
#
# To use your own PDFs, run `legibly dataset PDF_FOLDER --recipe practical -o my-tiles` in a terminal, and
# open `"my-tiles"` here.

# %%
dataset = open_dataset(generated_tiles())
print(len(dataset.train), "tiles for training, and", len(dataset.validation), "for validation")


def tiles(split, count=6):
    """Blurred and sharp tiles from all over one set, each N×64×64×1, with black at 0 and white at 1."""
    blurred, sharp = split.batch(np.linspace(0, len(split) - 1, count, dtype=int), seed=0)
    return blurred.numpy(), sharp.numpy()


blurred, sharp = tiles(dataset.validation)
show(plot_images({"blurred": blurred, "sharp": sharp}))

# %% [markdown]
# **Question.** How many tiles are there for training and for validation? Why are the two sets divided by
# page, and not tile by tile?
#
# <details><summary>Answer</summary>
#
# The cell prints the numbers: about 3,000 in all, three for training to one for validation. Tiles of one
# page share their font and its size. If they were in both sets, validation would reward a network for
# remembering that page, and would overstate how well it does on a new one.
#
# </details>
#
# **Question.** We subtract 1 from each image before the network sees it, so that black is −1 and white is 0.
# Why?
#
# <details><summary>Answer</summary>
#
# Convolutions pad with zeros. With white at 0, the padding is more paper; with black at 0 it would be a
# frame of ink around every tile. Most of a page is paper, so this also keeps the inputs near zero on
# average, which makes learning easier.
#
# </details>
#
# ## A small network
#
# Here are three convolutions, each given by the shape of its filters, $H' \times W' \times C \times K$.
# `layers.conv` pads so that the image keeps its size.
#
# Biases start at zero. Filters start as random numbers, since filters that began alike would get the same
# gradient and stay alike. How large these numbers are matters. Each output is a sum of $n = H' W' C$
# products, so weights with a mean square of $s^2$ multiply the mean square of the values by about
# $n s^2$. The ReLU then halves it. To keep values from growing or dying away from layer to layer, we want
# $n s^2 / 2 = 1$. So the weights get a *standard deviation*, or typical size, of
#
# $$s = \sqrt{\frac{2}{H' W' C}}.$$
#
# Scaling the starting weights by the size of the layer is called *Xavier initialisation*, after Xavier
# Glorot. This form of it, with the 2 for the ReLU, is also called *He initialisation*.

# %%
network = Network(
    [
        layers.conv("conv1", (3, 3, 1, 32)),
        layers.relu("relu1"),
        layers.conv("conv2", (3, 3, 32, 32)),
        layers.relu("relu2"),
        layers.conv("prediction", (3, 3, 32, 1)),
    ]
).with_loss(L2_LOSS)
show(network)

# %% [markdown]
# Some of the table's columns need a word.
#
# | Column | Meaning |
# |---|---|
# | support | A filter's height and width |
# | depth | How many channels a filter reads |
# | field | The *receptive field*: how wide a patch of the input one pixel of this layer depends on |
# | tensor, memory | The shape of the layer's output for one tile, and the space that it takes |
#
# The line under the network's table gives its cost. A *multiply-add* is one multiplication whose result
# is added to a sum, and a convolution does $H' W' C K$ of them for each pixel. Here that makes
# $288 + 9216 + 288 = 9792$. The count is a measure of work that is the same on every computer.
#
# **Question.** How many layers are there? How many tensors are there for a batch of 16 tiles, and what
# size is each?
#
# <details><summary>Answer</summary>
#
# Six, with the loss, which is only there for training. They make six tensors from the input and the
# label, which are both 16×64×64×1. The first four are 16×64×64×32, the prediction is 16×64×64×1, and the
# loss is one number. The next cell lists them, and the weights, with their derivatives.
#
# </details>

# %%
batch, labels = tiles(dataset.train, 16)
evaluation = evaluate(network, batch - 1, labels - 1, dy=1)
for name, value in {**evaluation.values, **network.weights}.items():
    if name != "label":
        print(f"{name:20}{value.shape!s:18}derivative {evaluation.derivatives[name].shape}")

# %% [markdown]
# **Question.** How do the numbers of channels relate to the filters?
#
# <details><summary>Answer</summary>
#
# A layer's output has a channel for each of its filters, and the next convolution's filters must be that
# deep. The first reads one channel and the last has one filter, because the images are grey. The 32
# between them is our choice.
#
# </details>
#
# **Question.** What would happen without padding?
#
# <details><summary>Answer</summary>
#
# Each 3×3 layer would take a pixel off every side. The prediction would be 58×58, and the loss could not
# compare it with a label of 64×64 unless that were cropped.
#
# </details>
#
# **Question.** Why does no ReLU follow the last convolution?
#
# <details><summary>Answer</summary>
#
# The prediction must lie between −1 and 0, and a ReLU gives nothing below 0. The best that the network
# could do would be a blank page.
#
# </details>
#
# A `Model` is a network made ready for use. It drops the loss, subtracts 1 from the input and adds 1 to
# the output. This is what the network does before it has learnt anything: its random filters change the
# ink, but do not sharpen it.

# %%
show(plot_images({"blurred": blurred, "untrained": Model(network)(blurred)}))

# %% [markdown]
# ## Training
#
# Finding the gradient for all the tiles at once would be slow. The gradient for a random batch of 16
# tiles is quick to find, and has roughly the same direction. Gradient descent on one random batch after
# another is *stochastic gradient descent*, or *SGD*. One pass over all the training tiles is an *epoch*.
#
# The rule that turns gradients into steps is called the *optimiser*. Ours has two additions to the rule
# of the last lesson. With $g$ for the gradient of the batch's loss, divided by 16, and $m$ starting at
# zero, each step is
#
# $$m \leftarrow \mu \, m + g + \lambda w, \qquad w \leftarrow w - \eta \, m.$$
#
# So $m$ is a running sum of recent gradients, in which their random differences cancel. The *momentum*
# $\mu$ says how much of that sum is kept from step to step. The *weight decay* $\lambda$ pulls the
# filters gently towards zero, so that a weight stays large only if it is useful; it is not applied to the
# biases. A layer can multiply $\eta$ and $\lambda$ by factors of its own, to learn faster or slower than
# the rest.
#
# For a grey image, the L2 loss is the *mean squared error* of its pixels. Quality is reported as the
# *peak signal-to-noise ratio*, or *PSNR*, which is $-10 \log_{10}$ of that. Its unit is the decibel (dB).
# Higher is better, and 3 dB more means half the squared error.
#
# `legibly.train` works on a copy of the network, and returns the model from the epoch with the best
# validation PSNR. One training is a *run*, and keeps its files in a folder. `new_run` makes an empty one,
# so this cell starts afresh each time.

# %%
settings = {
    "epochs": EPOCHS,
    "batch_size": 16,
    "optimizer": "sgd",
    "learning_rate": 0.02,
    "momentum": 0.9,
    "weight_decay": 0.0005,
    "device": DEVICE,
}
small_run = new_run("small")
small_model = legibly.train(network, dataset, run=small_run, diagnostics=True, **settings)
show(small_run / "history.png")

# %% [markdown]
# **Question.** Does the network *overfit*: does it learn its own tiles at the expense of new ones?
#
# <details><summary>Answer</summary>
#
# No. If it did, the validation loss would turn upward while the training loss went on falling. Here both
# fall together, as you might expect of ten thousand weights that must fit nine million pixels. A steady
# gap between the curves, either way round, only means that one set has harder fonts.
#
# </details>
#
# When training goes wrong, look at the *diagnostics*, which have a curve for each layer's filters and one
# for its biases. On the left is how much they changed in an epoch, relative to their size. Near zero, the
# layer is not learning. If it stays near 1, the weights are replaced in every epoch, and the learning
# rate is too high. On the right is their mean square, which should settle and not keep growing. The last
# bias is a single number close to zero, so its jumps here are harmless.

# %%
show(small_run / "diagnostics.png")

# %% [markdown]
# ## Looking at the result
#
# `psnr` first *clips* a result: values below 0 become 0 and those above 1 become 1, as they would in a
# saved image. So it reads a little higher than the figure that training prints.


# %%
def show_results(model, split):
    blurred, sharp = tiles(split, 300)
    restored = model(blurred)
    print(f"{psnr(blurred, sharp):.2f} dB blurred, {psnr(restored, sharp):.2f} dB restored")
    show(plot_images({"blurred": blurred[::50], "restored": restored[::50], "sharp": sharp[::50]}))


show_results(small_model, dataset.train)
show_results(small_model, dataset.validation)

# %% [markdown]
# **Question.** Does the network do well? Is it better on the training tiles (the first figure)?
#
# <details><summary>Answer</summary>
#
# It gains about 4 dB on both sets alike, so it has learnt something general. Strokes are darker and
# narrower. But they are still soft, and the thinnest get lost, so that an *e* can turn into a *c*. Its
# fault is the opposite of overfitting: it is too simple, or too briefly trained, even for its own tiles.
#
# </details>
#
# Nothing in a convolution depends on the size of the image, so a network that learnt on tiles takes a
# whole page.

# %%
page, sharp_page = (image[None] for image in dataset.examples()[0])
show(plot_images({"blurred": page, "restored": small_model(page), "sharp": sharp_page}))

# %% [markdown]
# Inside are detectors like those that you made in the first lesson. These are the first layer's filters,
# and what each of them finds in one tile. They are less tidy than ours, having moved only a little from
# their random start. Some respond to ink, some to paper, and a few to nothing here.

# %%
show(plot_filters(small_model.network["conv1"].weights["filters"]))
show(plot_channels(evaluate(small_model.network, blurred[:1] - 1).values["relu1"]))

# %% [markdown]
# ## Seeing further
#
# A pixel of the output depends only on its receptive field in the input. Each convolution of stride 1
# widens that field by its filter's size minus one, so the small network sees a square of
# $1 + 2 + 2 + 2 = 7$ pixels a side.
#
# The large network has five convolutions. Two of them are 1×7 and 7×1, which together reach as far as one
# of 7×7, with 14 weights for each pair of channels in place of 49. Such filters are said to have *rank
# 1*, as a matrix of one row or one column does.

# %%
show(large())
fields = {"small": receptive_field(network), "large": receptive_field(large())}
show(plot_receptive_fields(blurred[0, :, :, 0], fields, pixel=(30, 36)))

# %% [markdown]
# **Question.** Would a larger receptive field help? How can you get one?
#
# <details><summary>Answer</summary>
#
# It should. The blur spreads each pixel over 5×5 and mixes it with its neighbours. To separate them you
# need the neighbours' values too, and those were spread further out. And 7×7 shows only a piece of a
# stroke, where 15×15 shows most of a letter. You can add layers, enlarge the filters, pair long thin
# ones, space a filter's weights apart (see the next task), or shrink the image for some of the layers.
#
# </details>

# %%
large_run = new_run("large")
large_model = legibly.train(large(), dataset, run=large_run, **settings)
show_results(large_model, dataset.validation)

histories = {"small": read_history(small_run), "large": read_history(large_run)}
curves = {name: (history["seconds"], history["val_psnr"]) for name, history in histories.items()}
show(plot_lines(curves, "seconds of training", "validation PSNR in dB"))

# %% [markdown]
# **Question.** How much slower is the large network, and how much better?
#
# <details><summary>Answer</summary>
#
# The tables give 24,640 multiply-adds a pixel against 9,792, which is 2.5 times the work, and on a CPU
# the time grows nearly as much. It ends about 2 dB higher and is still improving. It soon leads even at
# equal times, so the small network was held back by its size.
#
# </details>
#
# **Question.** How much faster is a GPU? If you have one, set `DEVICE` at the top and train again.
#
# <details><summary>Answer</summary>
#
# Compare the seconds between late epochs, since the first includes starting up. Expect less than the
# hardware promises: a step on 16 small tiles is so little work that a GPU spends much of it waiting for
# Python. Its lead grows with wider networks and larger batches.
#
# </details>
#
# ### Task: see as far for half the cost
#
# Build a network for grey images that sees at least 15×15 pixels, with at most half the multiply-adds of
# the large one.
#
# *Dilation* may help. `layers.conv(..., dilation=2)` spaces a filter's weights two pixels apart, so that
# a 3×3 filter covers 5×5 pixels and still has nine weights. Larger dilations space them further.

# %% tags=["task"]
wide = ...

# %%
print(check.wide_network(wide))

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# One of many. A 3×3 filter with a dilation of $d$ widens the field by $2d$, so this sees
# $1 + 2 + 4 + 8 + 2 = 17$.
#
# ```python
# wide = Network(
#     [
#         layers.conv("conv1", (3, 3, 1, 24)),
#         layers.relu("relu1"),
#         layers.conv("conv2", (3, 3, 24, 24), dilation=2),
#         layers.relu("relu2"),
#         layers.conv("conv3", (3, 3, 24, 24), dilation=4),
#         layers.relu("relu3"),
#         layers.conv("prediction", (3, 3, 24, 1)),
#     ]
# )
# ```
#
# </details>

# %% [markdown]
# ## Going on with a run
#
# After every epoch, training saves a *snapshot* of its state in the run's folder. Name that folder again
# and it goes on from there, with the network and the settings that it had. So an interrupted run loses
# little, and a finished one can be made longer. `legibly.load(small_run)` reads its best model at any
# time.

# %%
longer_model = legibly.train(dataset=dataset, run=small_run, epochs=EPOCHS + 2, device=DEVICE)

# %% [markdown]
# ## Another loss
#
# ### Task: train with your L1 loss
#
# Bring your two functions from the last lesson, with any import that they need. `with_loss` puts them in
# the place of L2, and all else stays the same.


# %% tags=["task"]
def l1(x, r): ...


def l1_backward(x, r, p): ...


# %%
feedback = check.l1(l1, l1_backward)
print(feedback)
if feedback.passed:
    with_l1 = network.with_loss(Block("my_l1", l1, l1_backward))
    l1_model = legibly.train(with_l1, dataset, run=new_run("l1"), **settings)

    many, labels = tiles(dataset.validation, 300)
    for name, model in ("L2", small_model), ("L1", l1_model):
        errors = model(many) - labels
        print(
            f"{name}: mean squared error {np.mean(errors**2):.4f}, mean absolute {np.mean(abs(errors)):.4f}"
        )
    show(plot_images({"L2": small_model(blurred), "L1": l1_model(blurred), "sharp": sharp}))

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# from array_api_compat import array_namespace
#
#
# def l1(x, r):
#     return abs(x - r).sum() / (x.shape[1] * x.shape[2])
#
#
# def l1_backward(x, r, p):
#     return p * array_namespace(x).sign(x - r) / (x.shape[1] * x.shape[2])
# ```
#
# </details>

# %% [markdown]
# **Question.** How do the two results differ, and why?
#
# <details><summary>Answer</summary>
#
# Suppose that a pixel is ink in 30% of the tiles that look like this one, and paper in the rest. The L2
# loss is smallest if the network predicts the *mean*, which is grey. The L1 loss is smallest for the
# *median*, the middle one of the sorted values, which is paper. So L1 leaves cleaner paper and crisper
# edges, but is more likely to lose a faint stroke.
#
# You would expect each to win by its own measure, yet L1 about equals L2 even in squared error. Neither
# network has finished learning, and the one with L1 takes longer steps: the slope of $|t|$ is 1, while
# that of $t^2$ is only about 0.1 at these errors. To compare losses fairly, find the best learning rate
# for each.
#
# </details>
#
# ## Your own batches
#
# A network can undo only the damage that it was shown. Ours has never seen *noise*, the small random
# error that a camera adds to each pixel. To add some, we use the fact that training accepts any function
# that fetches a batch.
#
# ### Task: add noise
#
# `dataset.train.batch(numbers, seed=0)` gives the blurred and the sharp tiles with those numbers, as
# PyTorch tensors, and `.numpy()` makes an array of each. Return both, with noise added to the blurred
# ones. Draw it for each pixel from the normal distribution with mean 0 and standard deviation 0.1, using
# the NumPy random generator `rng`.


# %% tags=["task"]
def noisy_batch(numbers, rng): ...


# %% [markdown]
# Given a trained model in place of a new network, `legibly.train` goes on from its weights. This is
# called *fine-tuning*, and epoch 0 is the score before it. `as_dataset` makes a dataset of your function,
# and keeps the last tenth of its tiles for validation.

# %%
feedback = check.noisy_batch(noisy_batch, dataset.train)
print(feedback)
if feedback.passed:
    noisy_tiles = as_dataset(noisy_batch, size=len(dataset.train))
    tuned_model = legibly.train(large_model, noisy_tiles, run=new_run("noisy"), epochs=2, device=DEVICE)
    noisy, _ = tiles(noisy_tiles.validation)
    show(plot_images({"noisy": noisy, "before tuning": large_model(noisy), "after": tuned_model(noisy)}))

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def noisy_batch(numbers, rng):
#     blurred, sharp = dataset.train.batch(numbers, seed=0)
#     return blurred.numpy() + rng.normal(0, 0.1, blurred.shape), sharp.numpy()
# ```
#
# To deblur is to amplify faint detail, and before tuning the network amplifies the noise with it. The
# same holds for other blurs, other sizes of text and the flaws that JPEG compression leaves: what a
# network should undo must be in its training set.
#
# </details>

# %% [markdown]
# You now have all the parts. The challenge is to put them together better than we did.
