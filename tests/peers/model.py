"""A qed model, read so that the peers can run the very same network."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors

from peers import qed
from peers.pairs import TEMPLATE

# The encoder's modules whose outputs, end to end, are those of each of qed's linear layers.
MODULES = {
    "qkv": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "attended": ("attention.output.dense",),
    "up": ("intermediate.dense",),
    "down": ("output.dense",),
}
LAYER_NORMS = ("attention.output.LayerNorm", "output.LayerNorm")
SHIPPED = qed.ROOT / "host" / "weights"

Tensors = dict[str, np.ndarray]


def as_floats(dtype: str, data: bytes) -> np.ndarray:
    if dtype == "BF16":  # which NumPy lacks
        return (np.frombuffer(data, np.uint16).astype(np.uint32) << 16).view(np.float32)
    return np.frombuffer(data, {"F32": np.float32, "F16": np.float16}[dtype]).astype(np.float32)


def read_tensors(path: Path) -> Tensors:
    return {
        name: as_floats(entry["dtype"], entry["data"]).reshape(entry["shape"])
        for name, entry in safetensors.deserialize(path.read_bytes())
        if "F" in entry["dtype"]
    }


def overlay_linear(tensors: Tensors, own: Tensors, layer: int, role: str) -> None:
    modules = [f"encoder.layer.{layer}.{module}" for module in MODULES[role]]
    ours = f"layer.{layer}.{role}"
    for part in ("weight", "bias"):
        names = [f"{module}.{part}" for module in modules]
        whole = own.get(f"{ours}.{part}", np.concatenate([tensors[name] for name in names]))
        if part == "weight" and f"{ours}.lora_a" in own:
            a, b = np.atleast_2d(own[f"{ours}.lora_a"], own[f"{ours}.lora_b"])
            whole = whole + b.T @ a
        tensors.update(zip(names, np.split(whole, len(names)), strict=True))


def overlay_norms(tensors: Tensors, own: Tensors, layers: int) -> None:
    inner = (f"encoder.layer.{layer}.{norm}" for layer in range(layers) for norm in LAYER_NORMS)
    for number, module in enumerate(("embeddings.LayerNorm", *inner)):
        if f"norm.{number}" in own:
            tensors[f"{module}.weight"], tensors[f"{module}.bias"] = own[f"norm.{number}"]


@dataclass(frozen=True)
class Model:
    name: str  # as for `qed score -m`
    member: dict  # of the manifest
    own: Tensors
    encoder: Path

    def encoder_tensors(self) -> Tensors:
        """The encoder's weights by their published names, with the model's own laid over them."""
        tensors = {
            name.removeprefix("roberta.").removeprefix("bert."): value
            for path in self.encoder.glob("*.safetensors")
            for name, value in read_tensors(path).items()
        }
        layers = len(self.member["layer_mix"]) - 1
        for layer in range(layers):
            for role in MODULES:
                overlay_linear(tensors, self.own, layer, role)
        overlay_norms(tensors, self.own, layers)
        return tensors


def is_shipped(name: str) -> bool:
    return (SHIPPED / name / "manifest.json").exists()


def read_member(name: str, architecture: str) -> tuple[dict, Path]:
    """The manifest's entry for a model's only member, and the file of its weights."""
    folder = Path(name) if (Path(name) / "manifest.json").exists() else SHIPPED / name
    if not (folder / "manifest.json").exists():
        raise SystemExit(f"peers: {name} is no qed model")
    member, *others = json.loads((folder / "manifest.json").read_text())["members"]
    if others or member["architecture"] != architecture:
        raise SystemExit(f"peers: {name} must have one member, of the architecture {architecture}")
    return member, folder / member["weights"]["file"]


def open_model(name: str) -> Model:
    member, weights = read_member(name, "bering")
    if member["template"] != TEMPLATE:
        raise SystemExit(f"peers: {name} must have the template {TEMPLATE}")
    return Model(name, member, read_tensors(weights), Path(qed.output_of("pull", name)))
