"""Features from a frozen network."""

from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from foveate.arrays import Array, unit_length
from foveate.data.photo import Photo
from foveate.encoders.base import Encoder
from foveate.networks import vgg16
from foveate.networks.backbones import Backbone, find_backbone
from foveate.networks.dinov2 import PATCH, look_at, look_over, patch_grid
from foveate.vision.attention import Attention
from foveate.vision.resampling import resize_nearest

# A few scattered specks would otherwise be enlarged without limit.
_SPARSEST_MASK = 1 / 16
_USED_PIXELS = 4_000_000


@dataclass(frozen=True, kw_only=True)
class Dinov2(Encoder):
    """DINOv2's class token, having seen only the patches in the mask.

    The mask's box is read from the original pixels at the scale where about `tokens` patches
    lie in the mask, so a small object gets as much detail as a large one.
    """

    name = "dinov2"
    backbone: Backbone = field(default_factory=find_backbone)
    precision: str = "int8"
    tokens: int = 256

    def encode(self, photo: Photo, attention: Attention) -> Array:
        if attention.is_whole:
            return unit_length(
                look_over(photo, self.backbone, self.precision, self.tokens, keep=False).summary
            )
        keep = self._patches(attention)
        pixels = photo.read((keep.shape[1] * PATCH, keep.shape[0] * PATCH), attention.box)
        return unit_length(look_at(pixels, self.backbone, self.precision, keep).summary)

    def used(self, photo: Photo, attention: Attention) -> Attention:
        return attention if attention.is_whole else _within_box(photo, attention, self._patches(attention))

    def _patches(self, attention: Attention) -> Array:
        """Which patches of a grid over the box are mostly in the mask."""
        mask = attention.mask_grid[attention.extent].astype(np.float32)
        left, top, right, bottom = attention.box
        grid = patch_grid((right - left, bottom - top), self.tokens / max(mask.mean(), _SPARSEST_MASK))
        cover = np.asarray(Image.fromarray(mask).resize(grid, Image.Resampling.BOX))
        return cover >= min(0.5, cover.max())


@dataclass(frozen=True, kw_only=True)
class Vgg16(Encoder):
    """VGG16's fc1 on the mask's box, squashed to a square; Fidalgo et al., section 4.3.3."""

    name = "vgg16"
    backbone: Backbone = field(default_factory=lambda: find_backbone("vgg16"))
    precision: str = "int8"
    normalise: bool = True

    def encode(self, photo: Photo, attention: Attention) -> Array:
        features = vgg16.fc1(photo.read(vgg16.INPUT_SIZE, attention.box), self.backbone, self.precision)
        return unit_length(np.sqrt(features)) if self.normalise else features

    def used(self, photo: Photo, attention: Attention) -> Attention:
        if attention.is_whole:
            return attention
        mask = np.zeros_like(attention.mask_grid)
        mask[attention.extent] = True
        return Attention(photo.size, mask)


def _within_box(photo: Photo, attention: Attention, cells: Array) -> Attention:
    """The attention that keeps `cells` of a grid over the box."""
    width, height = photo.size_within(_USED_PIXELS)
    scales = np.tile(np.divide((width, height), photo.size), 2)
    left, top = np.floor(attention.box * scales)[:2].astype(int)
    right, bottom = np.minimum(np.ceil(attention.box * scales)[2:].astype(int), (width, height))
    mask = np.zeros((height, width), bool)
    mask[top:bottom, left:right] = resize_nearest(cells, (right - left, bottom - top))
    return Attention(photo.size, mask)
