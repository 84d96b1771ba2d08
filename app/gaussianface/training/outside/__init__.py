"""Make another maker's ONNX descriptor ready for a bundle. Its weights are never changed."""
