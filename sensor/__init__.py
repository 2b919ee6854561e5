"""The flowhawk daemon. Data flows one way: capture → flows → detect → output."""

import os

__version__ = "0.1.0"

# onnxruntime sends telemetry unless this is set before its import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
