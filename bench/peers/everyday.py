"""The networks of bench/models/everyday.lua, in PyTorch."""

import torch
from torch import nn


def convolution(inputs, outputs, side, stride=1, groups=1):
    return nn.Conv2d(inputs, outputs, side, stride, side // 2, groups=groups, bias=False)


def normalised(inputs, outputs, *geometry):
    return nn.Sequential(convolution(inputs, outputs, *geometry), nn.BatchNorm2d(outputs))


def preactivated(inputs, outputs, side):
    return nn.Sequential(nn.BatchNorm2d(inputs), nn.ReLU(True), convolution(inputs, outputs, side))


def with_classifier(layers, channels, classes):
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, classes))


class ResidualBlock(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        stride = outputs // inputs
        self.body = nn.Sequential(normalised(inputs, outputs, 3, stride), nn.ReLU(True), normalised(outputs, outputs, 3))
        self.shortcut = normalised(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x):
        return (self.body(x) + self.shortcut(x)).relu_()


class DenseLayer(nn.Sequential):
    def forward(self, x):
        return torch.cat([x, super().forward(x)], 1)


class Branches(nn.ModuleList):
    def forward(self, x):
        return torch.cat([branch(x) for branch in self], 1)


class LanguageModel(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.lstm, self.scores = nn.Embedding(10000, 200), nn.LSTM(200, 200, 2), nn.Linear(200, 10000)

    def forward(self, words):
        states, _ = self.lstm(self.words(words))
        return self.scores(states.flatten(0, 1))


def mlp():
    hidden = [nn.Linear(784, 512), nn.ReLU(), nn.Dropout(0.2), nn.Linear(512, 512), nn.ReLU()]
    return nn.Sequential(*hidden, nn.Linear(512, 10))


def resnet110():
    widths = [16] * 19 + [32] * 18 + [64] * 18
    return with_classifier([normalised(3, 16, 3), nn.ReLU(True), *map(ResidualBlock, widths, widths[1:])], 64, 10)


def densenet100():
    layers, channels = [convolution(3, 24, 3)], 24
    for stage in range(3):
        for _ in range(16):
            layers.append(DenseLayer(preactivated(channels, 48, 1), preactivated(48, 12, 3)))
            channels += 12
        if stage < 2:
            layers += [preactivated(channels, channels // 2, 1), nn.AvgPool2d(2)]
            channels //= 2
    return with_classifier(layers, channels, 10)


def mobilenet():
    layers, channels = [normalised(3, 32, 3, 2), nn.ReLU(True)], 32
    for position, width in enumerate([64, 128, 128, 256, 256, *[512] * 6, 1024, 1024]):
        stride = width // channels if position > 0 else 1
        layers += [normalised(channels, channels, 3, stride, channels), nn.ReLU(True)]
        layers += [normalised(channels, width, 1), nn.ReLU(True)]
        channels = width
    return with_classifier(layers, channels, 1000)


def c3d():
    layers = []
    for inputs, outputs in (3, 64), (64, 128), (128, 256), (256, 512):
        layers += [nn.Conv3d(inputs, outputs, 3, 1, 1), nn.ReLU(True), nn.MaxPool3d(2)]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(512 * 7 * 7, 101))


def unit(*settings):
    return normalised(*settings).append(nn.ReLU(True))


def inception():
    layers, channels = [unit(3, 64, 7, 2), nn.MaxPool2d(3, 2, 1), unit(64, 192, 3), nn.MaxPool2d(3, 2, 1)], 192
    for position, width in enumerate([64, 120, 128, 128, 128, 132, 208, 208, 256], 1):
        branches = [
            unit(channels, width, 1),
            nn.Sequential(unit(channels, width, 1), unit(width, 2 * width, 3)),
            nn.Sequential(unit(channels, width // 4, 1), unit(width // 4, width // 2, 5)),
            nn.Sequential(nn.MaxPool2d(3, 1, 1), unit(channels, width // 2, 1)),
        ]
        layers.append(Branches(branches))
        if position in (2, 7):
            layers.append(nn.MaxPool2d(3, 2, 1))
        channels = 4 * width
    return with_classifier(layers, channels, 1000)


def unet():
    def twice(inputs, outputs):
        return nn.Sequential(unit(inputs, outputs, 3), unit(outputs, outputs, 3))

    def level(inputs, width):
        if width == 512:
            return twice(inputs, width)
        below = nn.Sequential(nn.MaxPool2d(2), level(width, 2 * width), nn.ConvTranspose2d(2 * width, width, 2, 2))
        return nn.Sequential(twice(inputs, width), Branches([nn.Identity(), below]), twice(2 * width, width))

    return with_classifier([level(3, 32)], 32, 10)


def from_torchvision(name):
    import torchvision

    return torchvision.models.get_model(name)


EVERYDAY_MODELS = {
    "mlp": mlp,
    "resnet110": resnet110,
    "densenet100": densenet100,
    "resnext50": lambda: from_torchvision("resnext50_32x4d"),
    "mobilenet": mobilenet,
    "c3d": c3d,
    "inception": inception,
    "unet": unet,
    "resnet50": lambda: from_torchvision("resnet50"),
    "sequencer": LanguageModel,
    "seqLSTM": LanguageModel,
}
