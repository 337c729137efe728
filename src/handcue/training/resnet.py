"""ResNets in two or three dimensions, with ImageNet weights from the model hub."""

import os
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from handcue.errors import InputError
from handcue.formats.download import check_sha256

_SHA256 = {
    18: "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
    34: "829a220f9529d2b1ffdc8719d3273463001e0daf411eaf1916865d9db62c0ed2",
    50: "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
}

# The hub's client reports details of the machine unless this is set before it is imported.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

_BLOCKS = {10: (1, 1, 1, 1), 18: (2, 2, 2, 2), 34: (3, 4, 6, 3), 50: (3, 4, 6, 3)}
_LAYERS: dict[int, Any] = {
    2: (nn.Conv2d, nn.BatchNorm2d, nn.MaxPool2d),
    3: (nn.Conv3d, nn.BatchNorm3d, nn.MaxPool3d),
}
_IMAGENET_MEAN, _IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class _Block(nn.Module):
    """Its parts are named as in the published weights."""

    def __init__(self, dims: int, inputs: int, width: int, stride: int, bottleneck: bool) -> None:
        super().__init__()
        conv, norm, _ = _LAYERS[dims]
        plan = [(width, 3, stride), (width, 3, 1)]
        if bottleneck:
            plan = [(width, 1, 1), (width, 3, stride), (4 * width, 1, 1)]
        self.depth, self.outputs = len(plan), inputs
        for number, (outputs, kernel, step) in enumerate(plan, 1):
            layer = conv(self.outputs, outputs, kernel, step, kernel // 2, bias=False)
            self.add_module(f"conv{number}", layer)
            self.add_module(f"bn{number}", norm(outputs))
            self.outputs = outputs
        self.downsample = nn.Sequential()
        if stride > 1 or inputs != self.outputs:
            self.downsample.extend([conv(inputs, outputs, 1, stride, bias=False), norm(outputs)])

    def forward(self, inputs: Tensor) -> Tensor:
        hidden = inputs
        for number in range(1, self.depth + 1):
            hidden = getattr(self, f"conv{number}")(hidden.relu() if number > 1 else hidden)
            hidden = getattr(self, f"bn{number}")(hidden)
        return (hidden + self.downsample(inputs)).relu()


class ResNet(nn.Module):
    """Maps RGB from 0 to 1, (B, 3, H, W) or (B, 3, T, H, W), to `outputs` features."""

    mean: Tensor
    spread: Tensor

    def __init__(self, depth: int, width: int = 64, dims: int = 2) -> None:
        super().__init__()
        conv, norm, pool = _LAYERS[dims]
        self.depth, self.outputs = depth, width
        self.register_buffer("mean", torch.tensor(_IMAGENET_MEAN).view(3, *[1] * dims), False)
        self.register_buffer("spread", torch.tensor(_IMAGENET_SPREAD).view_as(self.mean), False)
        kernel, stride, padding = (3, 7, 7)[-dims:], (1, 2, 2)[-dims:], (1, 3, 3)[-dims:]
        self.conv1 = conv(3, width, kernel, stride, padding, bias=False)
        self.bn1, self.relu, self.pool = norm(width), nn.ReLU(), pool(3, 2, 1)
        for stage, count in enumerate(_BLOCKS[depth]):
            blocks = nn.Sequential()
            for index in range(count):
                step = 2 if stage and not index else 1
                blocks.append(
                    block := _Block(dims, self.outputs, width << stage, step, depth == 50)
                )
                self.outputs = block.outputs
            self.add_module(f"layer{stage + 1}", blocks)

    def forward(self, images: Tensor) -> Tensor:
        hidden = (images - self.mean) / self.spread
        for layer in self.children():
            hidden = layer(hidden)
        return hidden.flatten(2).mean(2)

    def load_imagenet(self, file: Path | None = None) -> None:
        """From `file`, or else the hub. For three dimensions each kernel is spread over time."""
        from huggingface_hub import hf_hub_download

        name = f"timm/resnet{self.depth}.a1_in1k"
        try:
            content = Path(file or hf_hub_download(name, "model.safetensors")).read_bytes()
            if not file:
                check_sha256(content, _SHA256[self.depth])
            published = safetensors.torch.load(content)
            for key, own in self.state_dict().items():
                weights = published[key]
                own.copy_(weights[:, :, None] / own.shape[2] if own.ndim == 5 else weights)
        except Exception as error:  # the hub's client and the file's reader share no base class
            cause = str(error).partition("\n")[0]
            raise InputError(f"{file or name}: cannot load these weights: {cause}") from error
