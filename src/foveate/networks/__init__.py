"""Pretrained networks on ONNX Runtime, built from their publishers' weights."""
