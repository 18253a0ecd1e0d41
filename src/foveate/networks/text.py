"""Embedding phrases in the space of a backbone's image features."""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from foveate.arrays import Array, l2_normalize
from foveate.errors import FoveateError, SettingError
from foveate.networks.assets import cached
from foveate.networks.backbones import Backbone
from foveate.networks.runtime import open_network
from foveate.networks.weights import Weights

_SPACE = "\N{LOWER ONE EIGHTH BLOCK}"
_BYTE = re.compile(r"<0x..>|[\0-\x7f]")


def embed_text(backbone: Backbone, precision: str, phrases: Sequence[str]) -> Array:
    """A unit vector for each phrase, whatever its case. What is past the network's context is ignored."""
    if not (names := backbone.architecture.text):
        raise SettingError(f"the backbone {backbone.name} knows no words; use siglip2")
    network, weights = open_network(backbone, precision, text=True), Weights(backbone.weights(names), names)
    length, width = network.arrays["positions"].shape
    vectors = [
        network.session.run(["pooled"], {"embeddings": weights.rows("token_embed", ids)[None]})[0]
        for ids in tokenize(backbone, [phrase.lower() for phrase in phrases], length)
    ]
    return l2_normalize(np.array(vectors, np.float32).reshape(-1, width))


def tokenize(backbone: Backbone, phrases: Sequence[str], length: int) -> list[list[int]]:
    """The ids of each phrase, padded or cut to `length`.

    The whole vocabulary takes seconds to load. Byte-pair encoding can only reach the tokens
    that occur in the text, so a tokenizer of just those gives the same ids.
    """
    from tokenizers import Tokenizer

    arrays = cached(f"{backbone.family}-{backbone.sha256[:16]}-tokenizer", lambda: _split(backbone))
    spec, tokens = json.loads(arrays["json"].tobytes())
    phrases = [phrase.encode(errors="replace").decode() for phrase in phrases]
    text = "\n".join(phrases).replace(" ", _SPACE)
    occurs = np.array([token in text for token in tokens])
    vocabulary = spec["model"]["vocab"]
    vocabulary |= {tokens[index]: index for index in np.flatnonzero(occurs).tolist()}
    pairs = [
        (tokens[a], tokens[b]) for a, b in arrays["merges"][occurs[arrays["merges"]].all(axis=1)].tolist()
    ]
    spec["model"]["merges"] = [(a, b) for a, b in pairs if a + b in vocabulary]
    spec["truncation"] = {"max_length": length, "strategy": "LongestFirst", "stride": 0, "direction": "Right"}
    spec["padding"]["strategy"] = {"Fixed": length}
    tokenizer: Any = Tokenizer.from_str(json.dumps(spec))
    if hasattr(tokenizer, "compile"):  # from tokenizers 1.0, which transformers does not allow
        tokenizer = tokenizer.compile()
    return [tokenizer.encode(phrase).ids for phrase in phrases]


def _split(backbone: Backbone) -> dict[str, Array]:
    """Set apart a tokenizer's merges and tokens, but for the added ones and those for single bytes."""
    path = backbone.tokenizer()
    try:
        spec = json.loads(path.read_bytes())
        ids, added = spec["model"]["vocab"], {token["content"] for token in spec["added_tokens"]}
        merges = np.array([(ids[a], ids[b]) for a, b in spec["model"].pop("merges")], np.int32)
    except (ValueError, KeyError, TypeError) as error:
        raise FoveateError(f"{path} is damaged, or is no byte-pair tokenizer; copy it again") from error
    spec["model"]["vocab"] = {
        token: i for token, i in ids.items() if token in added or _BYTE.fullmatch(token)
    }
    return {
        "json": np.frombuffer(json.dumps([spec, sorted(ids, key=ids.get)]).encode(), np.uint8),
        "merges": merges,
    }
