"""Running a convolutional network."""

from foveate.arrays import Array
from foveate.networks.backbones import Backbone
from foveate.networks.runtime import open_network


def forward(pixels: Array, backbone: Backbone, precision: str) -> Array:
    """The activations of the first fully connected layer, for a square of uint8 RGB of the family's size."""
    return open_network(backbone, precision).session.run(None, {"pixels": pixels[None]})[0][0].copy()
