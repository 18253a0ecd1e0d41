"""Features from a frozen network."""

from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from foveate.arrays import Array, l2_normalize
from foveate.networks import cnn
from foveate.networks.backbones import Backbone, find_backbone
from foveate.networks.families import FAMILIES
from foveate.networks.vit import forward, forward_photo, patch_grid
from foveate.photos.photo import Photo
from foveate.steps.encoder import Encoder
from foveate.vision.attention import Attention
from foveate.vision.resampling import resize_nearest

_USED_PIXELS = 4_000_000
_GREY = np.uint8(128)


@dataclass(frozen=True, kw_only=True)
class _Network(Encoder):
    backbone: Backbone = field(default_factory=find_backbone)
    precision: str = "int8"

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.backbone.family


@dataclass(frozen=True, kw_only=True)
class Vit(_Network):
    """A vision transformer's pooled vector, having seen only the patches in the mask.

    The mask's box is read from the original pixels at the scale where about `tokens` patches
    lie in the mask, so a small object gets as much detail as a large one. A network that cannot
    bear missing patches gets `tokens` for the whole box, and those outside the mask are grey.
    """

    tokens: int = 0
    """By default, the number that the backbone usually sees."""
    sparsest: float = 1 / 16
    """The least share of its box that a mask is taken to fill, or specks would be enlarged without limit."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "tokens", self.tokens or self.backbone.native_tokens)

    def encode(self, photo: Photo, attention: Attention) -> Array:
        if attention.is_whole:
            return l2_normalize(
                forward_photo(photo, self.backbone, self.precision, self.tokens, keep=False).pooled
            )
        keep, family = self._patches(attention), self.backbone.architecture
        size = keep.shape[1] * family.patch, keep.shape[0] * family.patch
        pixels = photo.read(size, attention.box)
        if not family.flexible:
            pixels, keep = np.where(resize_nearest(keep, size)[..., None], pixels, _GREY), np.ones_like(keep)
        return l2_normalize(forward(pixels, self.backbone, self.precision, keep).pooled)

    def used(self, photo: Photo, attention: Attention) -> Attention:
        return attention if attention.is_whole else _within_box(photo, attention, self._patches(attention))

    def _patches(self, attention: Attention) -> Array:
        """Which patches of a grid over the box are mostly in the mask."""
        mask = attention.mask_grid[attention.extent].astype(np.float32)
        left, top, right, bottom = attention.box
        share = max(mask.mean(), self.sparsest) if self.backbone.architecture.flexible else 1
        grid = patch_grid(self.backbone, (right - left, bottom - top), self.tokens / share)
        cover = np.asarray(Image.fromarray(mask).resize(grid, Image.Resampling.BOX))
        return cover >= min(0.5, cover.max())


@dataclass(frozen=True, kw_only=True)
class Cnn(_Network):
    """A CNN's fc1 on the mask's box, squashed to a square; Fidalgo et al., section 4.3.3."""

    backbone: Backbone = field(default_factory=lambda: find_backbone("vgg16"))
    normalise: bool = True

    def encode(self, photo: Photo, attention: Attention) -> Array:
        side = self.backbone.architecture.size
        features = cnn.forward(photo.read((side, side), attention.box), self.backbone, self.precision)
        return l2_normalize(np.sqrt(features)) if self.normalise else features

    def used(self, photo: Photo, attention: Attention) -> Attention:
        if attention.is_whole:
            return attention
        mask = np.zeros_like(attention.mask_grid)
        mask[attention.extent] = True
        return Attention(photo.size, mask)


def network_encoders() -> dict[str, type[Encoder]]:
    """The encoder for each family, whose name it takes."""
    return {name: Vit if family.patch else Cnn for name, family in FAMILIES.items()}


def _within_box(photo: Photo, attention: Attention, cells: Array) -> Attention:
    """The attention that keeps `cells` of a grid over the box."""
    width, height = photo.size_within(_USED_PIXELS)
    scales = np.tile(np.divide((width, height), photo.size), 2)
    left, top = np.floor(attention.box * scales)[:2].astype(int)
    right, bottom = np.minimum(np.ceil(attention.box * scales)[2:].astype(int), (width, height))
    mask = np.zeros((height, width), bool)
    mask[top:bottom, left:right] = resize_nearest(cells, (right - left, bottom - top))
    return Attention(photo.size, mask)
