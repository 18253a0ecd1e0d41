"""Pretrained networks on ONNX Runtime, built from their publishers' weights."""

import os

# Both libraries read these once, when they are first imported. foveate's only request is for weights.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
