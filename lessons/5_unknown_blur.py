# %% [markdown]
# # 5. Unknown blur
#
# Our networks have learnt to undo one blur. In a photo, the blur depends on how the lens was focused and
# how the hand moved, and nobody tells you what it was. This short lesson goes from our networks to the
# method that `legibly deblur` uses. It trains nothing, and does not need PyTorch.

# %%
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

import legibly
from legibly.data import generate_page
from legibly.figures.channels import plot_filters
from legibly.figures.images import plot_images
from legibly.teaching import check, psnr, show, trained_model

rng = np.random.default_rng(0)
words = (
    "Invoice 38605 is due on 28 June. Please pay 1,963.80 to account 5068 3391, and quote the number of "
    "the invoice. Goods remain ours until they are paid for in full."
)
sharp = generate_page(0, shape=(192, 320), text=words).pixels / 255


def as_batch(image):
    return image[None, :, :, None]


def quality(image):
    return psnr(as_batch(image), as_batch(sharp))


def compare(images):
    """Show H×W images side by side, each with its name and its PSNR."""
    show(plot_images({f"{name}: {quality(image):.1f} dB": as_batch(image) for name, image in images.items()}))


# %% [markdown]
# ## Why our network fails
#
# A blur is a filter, which is called the blur's *kernel*, or its *point spread function*, since it says
# how one point of light is spread out. The kernel of a shaking camera is the path along which it moved. A
# photo $y$ is the sharp image $x$, filtered with the kernel $k$, plus noise. With $\ast$ for filtering,
#
# $$y = k \ast x + \text{noise}.$$
#
# Here are the Gaussian kernel of the third lesson and a shake, and what the large network makes of each.

# %%
SIZE, RADIUS = 15, 7  # of a kernel, in pixels

bell = np.exp(-(np.arange(-2, 3) ** 2) / (2 * 2**2))
gaussian = np.pad(np.outer(bell, bell) / bell.sum() ** 2, RADIUS - 2)

shake = np.zeros((SIZE, SIZE))
for time in np.linspace(-1, 1, 200):  # the camera moves along a wavy path
    shake[round(RADIUS + 3 * np.sin(3 * time)), round(RADIUS + 6 * time)] += 1 / 200


def blur(image, kernel):
    return ndimage.correlate(image, kernel, mode="wrap")  # what leaves one edge enters at the opposite one


def take_photo(kernel):
    return blur(sharp, kernel) + rng.normal(0, 0.01, sharp.shape)


def run(model, image):
    return model(as_batch(image))[0, :, :, 0]


large = trained_model("large")
familiar, photo = blur(sharp, gaussian), take_photo(shake)
show(plot_filters(np.stack([gaussian, shake], axis=2)[:, :, None], ["Gaussian", "shake"]))
compare({"Gaussian blur": familiar, "large network": run(large, familiar)})
compare({"shake": photo, "large network": run(large, photo)})

# %% [markdown]
# **Question.** The network was never told the Gaussian kernel either. Why can it undo that one, and not
# the shake? Would it be enough to train it on many kernels?
#
# <details><summary>Answer</summary>
#
# Every training tile had the same kernel, so the way to undo it is built into the weights, and the
# network applies it to whatever comes. Training on many kernels helps, but then the network must also
# work out which kernel it faces. A patch of 15×15 pixels is too little for that: two strokes side by side
# may be two letters, or one letter seen twice. It needs a far larger receptive field and many more
# weights.
#
# </details>
#
# ## If the kernel is known: Wiener's filter
#
# Undoing a known blur is called *deconvolution*, and it needs no learning. It rests on two facts, which
# we take on trust. Every image is a sum of waves, stripes of all widths and directions, and the *Fourier
# transform* finds how much it holds of each. And a filter does not mix the waves: it multiplies each by a
# factor of its own. So for each wave, with capitals for the transforms,
#
# $$Y = K X + \text{noise}.$$
#
# The obvious answer is $X = Y / K$. But a blur all but erases some waves. For those, $K$ is near zero and
# $Y$ is nearly all noise, which the division makes huge. So we ask instead for an $X$ that explains $Y$
# and is not large. We minimise $(K X - Y)^2 + \lambda X^2$, where the *strength* $\lambda$ is a small
# number of our choice. The derivative with respect to $X$ is $2 K (K X - Y) + 2 \lambda X$, and that is
# zero at
#
# $$X = \frac{K \, Y}{K^2 + \lambda}.$$
#
# This is the simplest form of *Wiener's filter*. Where $K^2$ is much larger than $\lambda$ it divides by
# $K$, and where $K^2$ is much smaller it drops the wave. A blur can also shift a wave. To record that,
# the transforms are complex numbers, and the formula becomes $\bar{K} Y / (|K|^2 + \lambda)$, where
# $\bar{K}$ is the complex conjugate.


# %%
def wiener(photo, kernel, strength):
    point = np.zeros(photo.shape)
    point[0, 0] = 1
    K = np.fft.fft2(blur(point, kernel))  # one point holds every wave equally, so this is each one's factor
    Y = np.fft.fft2(photo - 1)  # with paper at 0, as in the third lesson
    X = K.conj() * Y / (abs(K) ** 2 + strength)
    return np.fft.ifft2(X).real + 1  # ifft2 adds the waves up again


compare({f"λ = {strength:g}": wiener(photo, shake, strength) for strength in (1e-7, 0.01, 0.3)})

# %% [markdown]
# ### Task: choose the strength
#
# Find the $\lambda$ that gives about the highest PSNR on this photo. `quality(image)` is an image's PSNR.

# %% tags=["task"]
strength = ...

# %%
print(check.wiener_strength(strength, lambda strength: quality(wiener(photo, shake, strength))))

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# strength = max(np.geomspace(1e-6, 1, 13), key=lambda strength: quality(wiener(photo, shake, strength)))
# ```
#
# The best strength grows with the noise. Even at its best, the filter leaves ripples on the paper,
# because it knows nothing of letters and cannot bring back the waves that it dropped.
#
# </details>

# %% [markdown]
# ## If the sharp image is known: fitting the kernel
#
# Now turn the problem round. Each pixel of the photo is a patch of 15×15 sharp pixels, times the kernel's
# 225 weights, added up. If we know the sharp image, every pixel gives us one linear equation for those
# weights. That makes about 50,000 equations, which noise keeps from holding exactly. *Least squares*
# finds the weights that make the sum of their squared errors smallest. It is the problem that ended the
# second lesson, where a network learnt the Laplacian, but `np.linalg.lstsq` solves it in one go.


# %%
def fit_kernel(photo, guess):
    """The kernel that best turns `guess`, a guess at the sharp image, into `photo`."""
    patches = sliding_window_view(guess - 1, (SIZE, SIZE)).reshape(-1, SIZE * SIZE)  # one in each row
    pixels = (photo - 1)[RADIUS:-RADIUS, RADIUS:-RADIUS].ravel()  # the photo at each patch's centre
    kernel = np.linalg.lstsq(patches, pixels)[0].clip(min=0)  # there is no negative light
    return (kernel / kernel.sum()).reshape(SIZE, SIZE)  # and a blur neither adds light nor loses any


from_sharp = fit_kernel(photo, sharp)
print(f"The fitted weights differ from the true ones by at most {abs(from_sharp - shake).max():.3f}")

# %% [markdown]
# ## If neither is known
#
# The kernel gives us the image, and the image gives us the kernel. With neither, the problem is called
# *blind* deconvolution, and we need a guess to start from.
#
# **Question.** Why not use the photo itself as the first guess? What would `fit_kernel(photo, photo)` be?
#
# <details><summary>Answer</summary>
#
# A single 1 in the centre, which is no blur at all. "This is a perfect photo of a blurry page" explains
# every pixel exactly. To rule that out, the guess must come from something that knows what sharp text
# looks like.
#
# </details>
#
# Our guess comes from the shipped network, which `legibly.load()` gives. It is built from the parts that
# you know, with folding and skip connections, but it has millions of weights and was trained on a great
# many kernels. Its guess has faults, but one kernel must fit the whole image, so they mostly average out.

# %%
shipped = legibly.load()
guess = run(shipped, photo)
fitted = fit_kernel(photo, guess)
deconvolved = wiener(photo, fitted, 0.005)
cleaned = run(shipped, deconvolved.clip(0, 1))

kernels = {"true": shake, "fitted to the sharp page": from_sharp, "fitted to the guess": fitted}
show(plot_filters(np.stack(list(kernels.values()), axis=2)[:, :, None], list(kernels)))
compare({"the network's guess": guess, "Wiener's filter": deconvolved, "the network again": cleaned})

# %% [markdown]
# Each part does what the other cannot. Wiener's filter puts the ink back in its place, and the network,
# which knows letters, removes the ripples. A better image gives a better kernel, so the steps can be
# repeated.
#
# That is the core of `legibly deblur`, which in Python is `legibly.examine`. There, the network is given
# the photo and Wiener's results together, as channels of its input, and it was trained that way. Legibly
# also finds the text first, evens out the lighting, and fits a kernel for each part of the page.

# %%
result = legibly.examine(photo.clip(0, 1))
compare({"the photo": photo, "legibly.examine": result.image})
print("Verdict:", result.verdict)

# %% [markdown]
# ## When not to trust the result
#
# The wider a blur is, the more alike different texts become. Here are two amounts, under Gaussian blurs
# of growing $\sigma$. Remember that the noise in our photo changes a pixel by about 0.01.

# %%
sigmas, rows = (0, 2, 4, 8), {}
for amount in "1,963.80", "1,968.30":
    image = generate_page(0, shape=(64, 128), text=amount).pixels / 255
    rows[amount] = np.stack([ndimage.gaussian_filter(image, sigma) for sigma in sigmas])[..., None]
for sigma, first, second in zip(sigmas, *rows.values(), strict=True):
    print(f"σ = {sigma}: no pixel differs by more than {abs(first - second).max():.3f}")
show(plot_images(rows))

# %% [markdown]
# In the end the photo says little about which digits were there. A network gives an output all the same:
# the one that its training makes likeliest. That can look clean and be wrong.
#
# So the shipped network has a second output, the error that it expects in each pixel, which was trained
# against the errors that it really made. With this and other checks, `legibly.examine` gives a *verdict*.
# Text that it does not trust is marked `unreliable` and left as it was. Here, `guess=True` shows what it
# would have drawn. Compare the digits with the true ones.

# %%
point = np.pad([[1.0]], 20)  # blurring one point gives the blur's kernel
guesses = {}
for sigma in 2, 4, 6:
    result = legibly.examine(take_photo(ndimage.gaussian_filter(point, sigma)).clip(0, 1), guess=True)
    guesses[f"σ = {sigma}, {result.verdict}"] = result.image
compare(guesses)
print("The page says:", words.split(", and")[0])

# %% [markdown]
# **Question.** The verdict on a photo is `restored`. Can you now be sure of an account number in it?
#
# <details><summary>Answer</summary>
#
# No. The expected error was learnt too, so it holds only for the kinds of damage in the training set.
# Under another kind, the network can be wrong and expect to be right, as ours was with the shake. Numbers
# are the worst case: a wrong letter usually makes a word that you can see is wrong, but a wrong digit
# makes another number. Check what matters against another source, or take the photo again.
#
# </details>
#
# ## Further reading
#
# - Vedaldi, Lenc and Henriques,
#   [*CNN Practical: Image Regression*](https://www.robots.ox.ac.uk/~vgg/practicals/cnn-reg/index.html)
#   (2016), which the first four lessons follow. Its
#   [companion](https://www.robots.ox.ac.uk/~vgg/practicals/cnn/index.html) is about classification.
# - Dumoulin and Visin,
#   [*A guide to convolution arithmetic for deep learning*](https://arxiv.org/abs/1603.07285)
#   (2016): padding, stride and dilation, in pictures.
# - Goodfellow, Bengio and Courville, *Deep Learning* (2016): a textbook that covers lessons 1 to 4 in depth.
# - He, Zhang, Ren and Sun, *Deep residual learning for image recognition* (2016): skip connections.
# - Ronneberger, Fischer and Brox, *U-Net: Convolutional networks for biomedical image segmentation* (2015):
#   the design that the shipped network follows.
# - Hradiš, Kotera, Zemčík and Šroubek, *Convolutional neural networks for direct text deblurring* (2015):
#   a CNN like ours, but larger, and trained on many blurs.
# - Levin, Weiss, Durand and Freeman, *Understanding and evaluating blind deconvolution algorithms* (2009):
#   why "no blur at all" is such a tempting explanation.
# - Dong, Roth and Schiele, [*Deep Wiener deconvolution*](https://arxiv.org/abs/2103.09962) (2020):
#   another way to join Wiener's filter and a network.
# - Legibly's own manual: its model card has the shipped network's training, measurements and limits.
