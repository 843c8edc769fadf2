"""Pixels in, numbers out: the detectors, the segmenter and the runtime that they share."""

import os

# Threads that spin while they wait make training many times slower on cores that are shared.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# ONNX Runtime reads this as it is imported, and otherwise reports usage to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
