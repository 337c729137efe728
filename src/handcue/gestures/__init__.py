"""The recognizer: frames in, events out, on NumPy and ONNX Runtime."""
