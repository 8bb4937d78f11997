"""The functions that a study brings along: ONNX models, corrections, histograms, tables and Python functions."""
