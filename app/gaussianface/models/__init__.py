"""Trained models as files: bundles, their packing, ONNX sessions and the shipped folders."""
