"""A finished model, written for ONNX Runtime, CTranslate2 or LiteRT."""
