"""What the backbones of a family share: how they see a photo, and what their weights are called."""

from typing import NamedTuple

Names = dict[str, str]
"""From the graph's name for each layer, which is timm's, to the publisher's. `prefix` starts them all.

The names also say how the tokens are pooled: by a `cls_token`, by `attn_pool`, or else by the last token.
"""


class Family(NamedTuple):
    image: Names
    text: Names | None = None
    patch: int = 0
    """Pixels along the side of a patch. A convolutional network has none."""
    size: int = 224
    """Pixels along the side of the square that it usually sees."""
    flexible: bool = False
    """Whether it bears other shapes, and few or missing patches, at little cost."""
    mean: tuple[float, float, float] = (0.485, 0.456, 0.406)
    std: tuple[float, float, float] = (0.229, 0.224, 0.225)
    activation: str = "Gelu"
    """An operator of ONNX Runtime. FastGelu is the approximation by tanh."""
    epsilon: float = 1e-6
    foreign: str = ""
    """A weight that only similar networks have, which the graph would run wrongly."""


_DINOV2 = {
    "patch_embed": "embeddings.patch_embeddings.projection",
    "pos_embed": "embeddings.position_embeddings",
    "cls_token": "embeddings.cls_token",
    "norm1": "encoder.layer.{}.norm1",
    "q": "encoder.layer.{}.attention.attention.query",
    "k": "encoder.layer.{}.attention.attention.key",
    "v": "encoder.layer.{}.attention.attention.value",
    "proj": "encoder.layer.{}.attention.output.dense",
    "ls1": "encoder.layer.{}.layer_scale1.lambda1",
    "norm2": "encoder.layer.{}.norm2",
    "fc1": "encoder.layer.{}.mlp.fc1",
    "fc2": "encoder.layer.{}.mlp.fc2",
    "ls2": "encoder.layer.{}.layer_scale2.lambda1",
    "norm": "layernorm",
}
_SIGLIP = {
    "pos_embed": "embeddings.position_embedding.weight",
    "norm1": "encoder.layers.{}.layer_norm1",
    "q": "encoder.layers.{}.self_attn.q_proj",
    "k": "encoder.layers.{}.self_attn.k_proj",
    "v": "encoder.layers.{}.self_attn.v_proj",
    "proj": "encoder.layers.{}.self_attn.out_proj",
    "norm2": "encoder.layers.{}.layer_norm2",
    "fc1": "encoder.layers.{}.mlp.fc1",
    "fc2": "encoder.layers.{}.mlp.fc2",
}
_SIGLIP_IMAGE = _SIGLIP | {
    "prefix": "vision_model.",
    "patch_embed": "embeddings.patch_embedding",
    "norm": "post_layernorm",
    "attn_pool": "head.probe",
    "pool_qkv": "head.attention.in_proj_weight",
    "pool_qkv_bias": "head.attention.in_proj_bias",
    "pool_proj": "head.attention.out_proj",
    "pool_norm2": "head.layernorm",
    "pool_fc1": "head.mlp.fc1",
    "pool_fc2": "head.mlp.fc2",
}
_SIGLIP_TEXT = _SIGLIP | {
    "prefix": "text_model.",
    "token_embed": "embeddings.token_embedding.weight",
    "norm": "final_layer_norm",
    "head": "head",
}
_VGG16 = {"conv": "features.{}", "last_conv": "features.28", "fc1": "pre_logits.fc1"}

FAMILIES = {
    "dinov2": Family(_DINOV2, patch=14, flexible=True, foreign="embeddings.register_tokens"),
    "siglip2": Family(
        _SIGLIP_IMAGE, _SIGLIP_TEXT, patch=16, mean=(0.5,) * 3, std=(0.5,) * 3, activation="FastGelu"
    ),
    "vgg16": Family(_VGG16, foreign="features.30.weight"),
}
