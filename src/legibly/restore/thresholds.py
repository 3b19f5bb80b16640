"""The thresholds that decide what is restored and what is trusted, with the measurements that set them.

All were measured on simulated damage: scenes from `recipes.scenes`, photos from `benchmarks.photos`, and
crops of the training PDFs. A blur is a kernel's standard deviation, and a height is a font's size. A doubt
is the error that a restoring network expects in its own answer, as a share of the text's contrast.
"""

# The finder's probability of text. Of 109 scenes and 36 desks, 0.4 with 0.75 lost the text of 7 and saw
# false text in 4. Raising the last to 0.85 lost 8, and spared none.
TEXT = 0.4  # it may be text, if it lies near more
LIKELY_TEXT = 0.6  # it is worth an attempt
SURE_TEXT = 0.75  # it is reported if the attempt fails

# False text on desks mostly had a blur of 0.15 to 0.4 of its height, and a probability of sheet under 0.4.
# Pages that were as blurred had over 0.9.
AMBIGUOUS_BLURS = 0.15, 0.25  # over this range, text comes to count only on a sheet
SURE_SHEET = 0.8

# Text is soft if its blur is above hypot(SOFT_PIXELS, SOFT × height). Photos in focus measured 0.015 to
# 0.022 of the height, or about 0.6 pixels. A scan at 300 dpi, 2.5 pixels out of focus, measured 1.0 pixels.
SOFT, SOFT_PIXELS = 0.017, 0.58
LEGIBLE = 0.045  # of the height. OCR missed 8% of words at 0.027, 10% at 0.04, 13% at 0.05 and 27% at 0.06
# Letters beyond LEGIBLE that a PDF's figure needs to be restored. Sharp figures in the PDFs had under 3.
FIGURE_LETTERS = 4
TINY = 8.4  # pixels of height. On sharp print, OCR missed 3 to 18% of the letters at 7.5, and under 2% at 8.8
STILL_BLURRED = 0.07  # of the height, in an answer. Good answers measured under 0.025

# Shares of the contrast of a sheet's text. The back of a sheet is simulated at up to 0.3.
SHOW_THROUGH = 0.3
INK = 0.4  # what is fainter is not sharpened on a legible page

# The scale. On photos, the answer matched the truth nearly as well at a height of 20 pixels as at 25, clearly
# worse at 16, and the time goes with the square. Shrinking an easy crop by 1.4 cost 5 dB.
WORKING_HEIGHT, WORKING_BLUR = 22, 1.2  # in pixels. Nothing is shrunk below either to save time
LARGEST_HEIGHT, LARGEST_BLUR = 60, 3.5  # the ends of what the networks were trained on
LEAST_SCALE = 1.25
# Restored letters are brought up to this height. On receipts, going from about 15 pixels to 20 gained 1.7 to
# 2.6 dB, and going on to 22 gained nothing.
RESTORED_HEIGHT, LEAST_ZOOM = 20, 1.15
OTHER_SCALE_GAIN = 0.2  # in the doubt, which shrinking lowers by up to a fifth even as the answer gets worse
# In the doubt. Turning a hard crop upright lowered it by 26 to 30% from sideways and 8% from upside down, and
# gained up to 6 dB.
SIDEWAYS_GAIN, UPSIDE_DOWN_GAIN = 0.15, 0.05
# In the doubt times the residual. Ten of 11 photos gained 19 to 61%, and crops blurred as stored 15% at most.
LINEAR_LIGHT_GAIN = 0.17

# Doubts. On 18 photos, OCR misread 2% of the words at 0.075, 5% at 0.11,
# 17% at 0.15, 47% at 0.22 and 70% at 0.3. On six hard receipts and three pages, 36% from 0.2 to 0.27.
CERTAIN = 0.04  # a search for the kernel stops here
EASY = 0.085  # a better answer would change no word
CONFIDENT = 0.1  # no other first kernel is tried
RETRY_ABOVE = 0.14  # try other first kernels, scales and neighbours
SHAKY = 0.165  # a kernel is not worth trying on poor tiles nearby
DOUBTFUL = 0.2  # the kernel has failed, and the words are boxed
HOPELESS = 0.25  # no tone curve helps

# The checker's risk of a wrong stroke, averaged over 5×5 cells. On ten photos, OCR misread 28% of the words
# at 0.05 to 0.1, 40% up to 0.2, and about half above that.
WRONG_WORD = 0.2
NUMBER = 0.35  # the checker's probability that a cell lies in a number. This finds nearly all
# Below this risk a number is not read. Well-restored Georgian, which the recogniser takes for bad digits,
# measured up to 0.001. At 0.02, half as many again of the wrong numbers got through under unseen damage.
SAFE_NUMBER = 0.002
# From `benchmarks.number_check`, on 2,769 numbers under known damage, of which 251 were restored wrong.
NUMBER_WEIGHTS = 0.57, 0.32, 0.35, 2.43  # of the logits of risk, hesitation and its mean, and a constant
WRONG_NUMBER = 0.08  # a chance of error. It boxes 8% of numbers needlessly, and passes 0.5% that are wrong

ECHO = 0.36  # a peak of the cepstrum. Tables of digits measured 0.17 to 0.3, and double ones 0.54 to 0.78
STRIPES = 0.01  # their amplitude in the residual. Moiré measured 0.014 to 0.045, and other damage up to 0.005

WORSE = 1.12  # than its neighbour, in doubt. Refining every tile instead lowered the error by only 1%
# See `kernel_difference`. Neighbours were 0.11 to 0.15 apart in dim light, 0.3 to 0.45 with roll or tilt.
CHANGED_KERNEL = 0.25
QUICK_HANDICAP = 1.2  # the quick network's doubt over the deep one's, with the same kernel: 1.24 on average

LEAST_CONTRAST = 0.12  # of white. Below this there is no print to fit a kernel to, or to misread
SHARPER = 1.5  # the gain in the power of the gradients that can just be seen
