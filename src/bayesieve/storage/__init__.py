"""Files and pickles of fitted models, checkpoints, and ONNX."""
