"""Exports that run outside ONNX Runtime. Each is imported only when such a folder is opened."""
