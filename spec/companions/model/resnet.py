"""Prints ResNet-18's 1,000 scores, computed with NumPy in doubles: resnet.py WEIGHTS.safetensors PICTURE.npy

The picture is 3 x 224 x 224 bytes.
"""
import sys

import numpy
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import load_file

weights = {name: tensor.astype(float) for name, tensor in load_file(sys.argv[1]).items()}


def column(values):
    return numpy.reshape(values, (-1, 1, 1))


def windows(x, size, stride):
    padded = numpy.pad(x, [(0, 0), (size // 2,) * 2, (size // 2,) * 2])
    return sliding_window_view(padded, (size, size), (1, 2))[:, ::stride, ::stride]


def layer(x, convolution, norm, stride=1):
    filters = weights[convolution + ".weight"]
    x = numpy.tensordot(filters, windows(x, filters.shape[-1], stride), ([1, 2, 3], [0, 3, 4]))
    scale, shift, mean, variance = (
        column(weights[f"{norm}.{field}"]) for field in ("weight", "bias", "running_mean", "running_var")
    )
    return (x - mean) / numpy.sqrt(variance + 1e-5) * scale + shift


x = (numpy.load(sys.argv[2]) / 255 - column([0.485, 0.456, 0.406])) / column([0.229, 0.224, 0.225])
x = windows(layer(x, "conv1", "bn1", 2).clip(0), 3, 2).max((3, 4))
for stage in range(1, 5):
    for block in range(2):
        name, stride = f"layer{stage}.{block}.", 2 if stage > 1 and block == 0 else 1
        residual = layer(layer(x, name + "conv1", name + "bn1", stride).clip(0), name + "conv2", name + "bn2")
        if stride == 2:
            x = layer(x, name + "downsample.0", name + "downsample.1", 2)
        x = (x + residual).clip(0)
print(*(weights["fc.weight"] @ x.mean((1, 2)) + weights["fc.bias"]))
