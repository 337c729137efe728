"""The recognizer's logic as ONNX operators, so that every host runs the same."""
