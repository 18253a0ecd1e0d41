"""Compute PyTorch's outputs for check_graphs.py. Runs in an environment with torch and transformers.

python torch_reference.py FAMILY WEIGHTS_FOLDER INPUTS.npz OUTPUTS.npz
"""

import sys

import numpy as np
import torch
from safetensors.torch import load_file
from torch.nn import functional
from transformers import AutoTokenizer, Dinov2Model, SiglipTextModel, SiglipVisionModel


def normalised(pixels, mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225)):
    values = (pixels / 255 - mean) / std
    return torch.from_numpy(values).permute(2, 0, 1)[None].float()


def dinov2(folder):
    network = Dinov2Model.from_pretrained(folder, attn_implementation="eager").eval()
    last, seen = network.encoder.layer[-1], {}
    last.register_forward_pre_hook(lambda _, inputs: seen.update(tokens=inputs[0]))

    def run(pixels, keep):
        chosen = torch.from_numpy(np.append(True, keep))
        hook = network.embeddings.register_forward_hook(lambda _, __, output: output[:, chosen])
        output = network(normalised(pixels), output_attentions=True)
        hook.remove()
        tokens = functional.layer_norm(seen["tokens"][0, 1:], seen["tokens"].shape[-1:])
        return output.pooler_output, tokens, output.attentions[-1][0, :, 0, 1:].mean(0)

    return run


def siglip2(folder):
    network = SiglipVisionModel.from_pretrained(folder).eval()
    network = getattr(network, "vision_model", network)

    def run(pixels, keep):
        embedded = network.embeddings(normalised(pixels, 0.5, 0.5), interpolate_pos_encoding=True)
        tokens = network.encoder(embedded[:, torch.from_numpy(keep.ravel())]).last_hidden_state
        return network.head(network.post_layernorm(tokens)), functional.layer_norm(tokens, tokens.shape[-1:])

    return run


def siglip2_text(folder):
    network, tokenizer = SiglipTextModel.from_pretrained(folder).eval(), AutoTokenizer.from_pretrained(folder)

    def run(phrase, _):
        padded = {"padding": "max_length", "max_length": 64, "truncation": True, "return_tensors": "pt"}
        return [network(tokenizer(str(phrase).lower(), **padded).input_ids).pooler_output]

    return run


def vgg16(folder):
    """Configuration D of Simonyan and Zisserman, with layers numbered as torchvision numbers them."""
    weights, layers, channels = load_file(f"{folder}/model.safetensors"), [], 3
    for width, repeats in ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3)):
        for _ in range(repeats):
            layers += [torch.nn.Conv2d(channels, width, 3, padding=1), torch.nn.ReLU()]
            channels = width
        layers.append(torch.nn.MaxPool2d(2))
    features = torch.nn.Sequential(*layers)
    features.load_state_dict({name: weights[f"features.{name}"] for name in features.state_dict()})
    fc1 = weights["pre_logits.fc1.weight"], weights["pre_logits.fc1.bias"]
    return lambda pixels, _: [functional.conv2d(features(normalised(pixels)), *fc1).relu()]


if __name__ == "__main__":
    family, folder, inputs, outputs = sys.argv[1:]
    run, cases = globals()[family](folder), list(np.load(inputs).values())
    with torch.inference_mode():
        results = [run(pixels, keep) for pixels, keep in zip(cases[::2], cases[1::2], strict=True)]
    np.savez(outputs, *(output.numpy() for result in results for output in result))
