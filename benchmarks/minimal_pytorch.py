"""The least that deblurs a file with PyTorch: minimal_pytorch.py CHAIN.safetensors IN.png OUT.png"""

import sys

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file

weights = load_file(sys.argv[1])
names = sorted({name.partition(".")[0] for name in weights})
x = torch.from_numpy(np.array(Image.open(sys.argv[2]).convert("L")))[None, None] / 255 - 1
with torch.inference_mode():
    for name in names:
        filters = weights[f"{name}.filters"].permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last)
        x = torch.nn.functional.conv2d(x, filters, weights[f"{name}.biases"], padding="same")
        x = x if name == names[-1] else x.relu_()
    pixels = ((x[0, 0] + 1).clamp(0, 1) * 255).round().byte().numpy()
Image.fromarray(pixels).save(sys.argv[3], compress_level=1)
