"""Training and ONNX export. This package imports `sensor`, never the reverse."""
