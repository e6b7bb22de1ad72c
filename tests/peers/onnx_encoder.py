"""The encoder in ONNX Runtime, from a model that is exported once and kept."""

import hashlib
import logging
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnxruntime.quantization import QuantType, quantize_dynamic

from peers import onnx_graph
from peers.pairs import PAD

EXPORTS = Path(sys.prefix).parent / "peers-exports"  # beside the virtual environment


def export_path(folder: Path, precision: str, layer_weights: Sequence[float]) -> Path:
    recipe = [Path(source).read_text() for source in (__file__, onnx_graph.__file__)]
    weights = (folder / "model.safetensors").resolve()
    key = repr((weights, list(layer_weights), onnxruntime.__version__, recipe))
    return EXPORTS / f"{precision}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.onnx"


def quantize(source: Path, target: Path) -> None:
    logging.disable(logging.WARNING)  # it advises preparing the graph, which is already lean
    quantize_dynamic(
        source,
        target,
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        weight_type=QuantType.QInt8,
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )


def export(folder: Path, precision: str, layer_weights: Sequence[float]) -> Path:
    path = export_path(folder, precision, layer_weights)
    if path.exists():
        return path
    EXPORTS.mkdir(parents=True, exist_ok=True)
    for outdated in EXPORTS.glob(f"{precision}-*.onnx"):  # a gigabyte each
        outdated.unlink()
    with tempfile.TemporaryDirectory(dir=EXPORTS) as scratch:
        fresh = Path(scratch) / path.name
        if precision == "int8":
            quantize(export(folder, "f32", layer_weights), fresh)
        else:
            onnx.save(onnx_graph.build_model(folder, layer_weights), fresh)
        return fresh.rename(path)


class OnnxEncoder:
    def __init__(
        self, folder: Path, precision: str, layer_weights: Sequence[float], threads: int
    ) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(
            export(folder, precision, layer_weights),
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # four times slower than what it replaces
        )

    def __call__(self, ids: np.ndarray) -> np.ndarray:
        mask = np.where(ids == PAD, -np.inf, 0).astype(np.float32)[:, None, None, :]
        return self.session.run(None, {"ids": ids, "mask": mask})[0]
