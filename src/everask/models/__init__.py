"""The pretrained models, run by ONNX Runtime."""
