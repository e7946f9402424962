"""Running trained models: the model folder, ONNX Runtime sessions and the Translator."""
