"""Times qed beside PyTorch and ONNX Runtime on the same pairs and the same cores."""
