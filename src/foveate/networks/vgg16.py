"""Running VGG16."""

from foveate.arrays import Array
from foveate.networks.backbones import Backbone
from foveate.networks.runtime import open_network

INPUT_SIZE = (224, 224)


def fc1(pixels: Array, backbone: Backbone, precision: str) -> Array:
    """The 4096 activations of the first fully connected layer, for uint8 RGB of `INPUT_SIZE`."""
    return open_network(backbone, precision).session.run(None, {"pixels": pixels[None]})[0][0].copy()
