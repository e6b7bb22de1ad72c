"""The encoder in ONNX Runtime, from a model that is exported once and kept."""

import hashlib
import inspect
import logging
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnxruntime.quantization import QuantType, quantize_dynamic

from peers import onnx_graph
from peers.model import Model
from peers.pairs import PAD

EXPORTS = Path(sys.prefix).parent / "peers-exports"  # beside the virtual environment


def export_path(model: Model, precision: str) -> Path:
    sources = __file__, onnx_graph.__file__, inspect.getfile(Model)
    recipe = [Path(source).read_text() for source in sources]
    key = repr((model.member, onnxruntime.__version__, recipe))  # it has the weights' checksums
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


def export(model: Model, precision: str) -> Path:
    path = export_path(model, precision)
    if path.exists():
        return path
    EXPORTS.mkdir(parents=True, exist_ok=True)
    for outdated in EXPORTS.glob(f"{precision}-*.onnx"):  # a gigabyte each
        outdated.unlink()
    with tempfile.TemporaryDirectory(dir=EXPORTS) as scratch:
        fresh = Path(scratch) / path.name
        if precision == "int8":
            quantize(export(model, "f32"), fresh)
        else:
            onnx.save(onnx_graph.build_model(model), fresh)
        return fresh.rename(path)


class OnnxEncoder:
    def __init__(self, model: Model, precision: str, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(
            export(model, precision),
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # four times slower than what it replaces
        )

    def __call__(self, ids: np.ndarray) -> np.ndarray:
        mask = np.where(ids == PAD, -np.inf, 0).astype(np.float32)[:, None, None, :]
        return self.session.run(None, {"ids": ids, "mask": mask})[0]
