"""The methods of the SHREC'21 paper, as baselines. See docs/methods.md."""

METHODS = {
    "dissimilarity": "dissimilarity:Dissimilarity",
    "transformer": "transformer:Transformer",
    "resnet2d": "rendered:ResNet2d",
    "resnet3d": "rendered:ResNet3d",
    "udeepgru": "udeepgru:UDeepGru",
    "tsgr": "tsgr:Tsgr",
    "stgcn": "stgcn:StGcn",
}
"""Each method's module and class, by name so that listing them imports no PyTorch."""
