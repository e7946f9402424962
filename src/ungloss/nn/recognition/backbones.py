"""Image networks. Their weights have the names that timm and torchvision use, so that pretrained ones load."""

from torch import Tensor, nn

Maps = tuple[Tensor, Tensor, Tensor]  # At a quarter of the frame's size, at a sixteenth, and the last.


class Vgg11(nn.Module):
    def __init__(self, width: int, normalised: bool) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        self._taps, before = [], 3
        for number, multiple in enumerate((1, 2, 4, 4, 8, 8, 8, 8), 1):
            convolution, before = nn.Conv2d(before, width * multiple, 3, padding=1), width * multiple
            layers += [convolution, *([nn.BatchNorm2d(before)] if normalised else []), nn.ReLU(inplace=True)]
            self._taps += [len(layers) - 1] if number in (4, 7, 8) else []
            layers += [nn.MaxPool2d(2)] if number in (1, 2, 4, 6) else []
        self.features = nn.Sequential(*layers)
        self.widths = 4 * width, 8 * width, 8 * width

    def forward(self, maps: Tensor) -> Maps:
        tapped = []
        for place, layer in enumerate(self.features):
            maps = layer(maps)
            tapped += [maps] if place in self._taps else []
        return tapped[0], tapped[1], tapped[2]


class _Residual(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        stride = after // before
        self.conv1, self.bn1 = nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after)
        self.conv2, self.bn2 = nn.Conv2d(after, after, 3, 1, 1, bias=False), nn.BatchNorm2d(after)
        shortcut = [nn.Conv2d(before, after, 1, stride, bias=False), nn.BatchNorm2d(after)] if stride > 1 else []
        self.downsample = nn.Sequential(*shortcut)

    def forward(self, maps: Tensor) -> Tensor:
        summed: Tensor = self.bn2(self.conv2(self.bn1(self.conv1(maps)).relu())) + self.downsample(maps)
        return summed.relu()


class ResNet18(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, width, 7, 2, 3, bias=False), nn.BatchNorm2d(width)
        self.pool = nn.MaxPool2d(3, 2, 1)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(_Residual(before * width, after * width), _Residual(after * width, after * width))
            for before, after in ((1, 1), (1, 2), (2, 4), (4, 8))
        )
        self.widths = width, 4 * width, 8 * width

    def forward(self, frames: Tensor) -> Maps:
        fine = self.layer1(self.pool(self.bn1(self.conv1(frames)).relu()))
        coarse = self.layer3(self.layer2(fine))
        return fine, coarse, self.layer4(coarse)


def build_backbone(name: str, width: int) -> Vgg11 | ResNet18:
    return ResNet18(width) if name == "resnet18" else Vgg11(width, normalised=name == "vgg11_bn")
