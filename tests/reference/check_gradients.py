"""Compares qed's loss, gradients and clipped Adam steps with PyTorch's, on the tiny encoder.

Both start from the same parameters, in f32 and without dropout. qed runs all the pairs as one
batch, and transformers runs each alone.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator
from tempfile import TemporaryDirectory

import safetensors.torch
import torch
import transformers
from drivers import driver_output
from torch import Tensor
from torch.nn import functional

MODULES = {
    "qkv": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "attended": ("attention.output.dense",),
    "up": ("intermediate.dense",),
    "down": ("output.dense",),
}
NORMS = ("attention.output.LayerNorm", "output.LayerNorm")
TAG_KINDS = 3
TOLERANCES = {"loss": 1e-5, "gradient": 1e-4, "update": 1e-3}
# Adam blows rounding up to a whole step where the gradient is zero, as a key's bias has it.
LEAST_GRADIENT = 1e-6

Tensors = dict[str, Tensor]


def run_qed(folder: str, tuning: str) -> dict[str, Tensors]:
    groups = defaultdict(dict)
    output = driver_output("print_training", [], folder, tuning)
    for key, tensor in safetensors.torch.load(output).items():
        group, name = key.split("/")
        groups[group][name] = tensor.squeeze()
    return groups


def load_encoder(folder: str) -> torch.nn.Module:
    """from_pretrained() would refuse it: qed stores a matrix of one row as a vector."""
    config = transformers.AutoConfig.from_pretrained(folder)
    encoder = transformers.AutoModel.from_config(config, add_pooling_layer=False)
    saved = safetensors.torch.load_file(f"{folder}/model.safetensors")
    for name, parameter in encoder.eval().requires_grad_(False).named_parameters():
        parameter.copy_(saved[f"roberta.{name}"])
    return encoder


def dense(x: Tensor, parameters: Tensor) -> Tensor:
    """`parameters` are the weights and then the bias, in one row."""
    outputs = len(parameters) // (x.shape[-1] + 1)
    return functional.linear(x, parameters[:-outputs].view(outputs, -1), parameters[-outputs:])


class Network:
    def __init__(self, folder: str, run: dict[str, Tensors]) -> None:
        self.run = run
        self.encoder = load_encoder(folder)
        self.trained = {name: x.clone().requires_grad_() for name, x in run["start"].items()}
        states = torch.cat([self.states(item) for item in run["ids"]]).detach()
        self.mean, self.deviation = states.mean(0), states.std(0, correction=0) + 1e-3

    def linear_weights(self, layer: int, role: str) -> Iterator[tuple[str, Tensor]]:
        modules = [f"encoder.layer.{layer}.{module}" for module in MODULES[role]]
        own = f"layer.{layer}.{role}"
        if f"{own}.lora_a" in self.trained:
            frozen = torch.cat([self.encoder.get_submodule(name).weight for name in modules])
            update = self.trained[f"{own}.lora_b"].T @ self.trained[f"{own}.lora_a"]
            parts = {"weight": frozen + update}
        else:
            parts = {part: self.trained[f"{own}.{part}"] for part in ("weight", "bias")}
        for part, whole in parts.items():
            for module, share in zip(modules, whole.chunk(len(modules)), strict=True):
                yield f"{module}.{part}", share

    def weights(self) -> Iterator[tuple[str, Tensor]]:
        """What training lays over the encoder's weights, by their names in transformers."""
        for layer in range(self.encoder.config.num_hidden_layers):
            for role in MODULES:
                yield from self.linear_weights(layer, role)
            for index, module in enumerate(NORMS, 2 * layer + 1):
                if (affine := self.trained.get(f"norm.{index}")) is not None:
                    yield f"encoder.layer.{layer}.{module}.weight", affine[0]
                    yield f"encoder.layer.{layer}.{module}.bias", affine[1]

    def states(self, item: str) -> Tensor:
        ids = self.run["ids"][item].long()[None]
        output = torch.func.functional_call(
            self.encoder, dict(self.weights()), ids, {"output_hidden_states": True}
        )
        return torch.tensordot(self.run["recipe"]["mix"], torch.cat(output.hidden_states), dims=1)

    def answers(self, item: str) -> Iterator[tuple[int, Tensor, Tensor]]:
        """Each output's kind, value and target. HTER is the kind after those of the tags."""
        states = (self.states(item) - self.mean) / self.deviation
        logits = dense(states, self.trained["head.0"])
        for *readout, target in self.run["readouts"][item]:
            kind, first, count = map(int, readout)
            yield kind, logits[first : first + count, kind].mean(), target
        hidden = dense(states.mean(0), self.trained["head.1"]).tanh()
        yield TAG_KINDS, dense(hidden, self.trained["head.2"])[0], self.run["hter"][item]

    def loss(self) -> Tensor:
        known = defaultdict(list)
        for item in self.run["ids"]:
            for kind, value, target in self.answers(item):
                if not target.isnan():
                    known[kind].append(torch.stack([value, target]))
        *tags, hter = (torch.stack(known[kind]).T for kind in range(TAG_KINDS + 1))
        recipe = self.run["recipe"]
        return recipe["hter_weight"] * functional.mse_loss(*hter) + sum(
            functional.binary_cross_entropy_with_logits(*kind, pos_weight=recipe["bad_weight"])
            for kind in tags
        )


def train(network: Network) -> tuple[Tensor, Tensors]:
    """Takes as many steps as qed did. Returns their losses, and the first one's gradients."""
    run, trained = network.run, network.trained
    adam = torch.optim.Adam(
        {"params": [tensor], "lr": run["rate"][name].item()} for name, tensor in trained.items()
    )
    losses, gradients = [], {}
    for _ in run["steps"]["loss"]:
        adam.zero_grad()
        losses.append(network.loss())
        losses[-1].backward()
        gradients = gradients or {name: tensor.grad.clone() for name, tensor in trained.items()}
        torch.nn.utils.clip_grad_norm_(trained.values(), run["recipe"]["clip"].item())
        adam.step()
    return torch.stack(losses), gradients


def relative_error(actual: Tensor, expected: Tensor) -> Tensor:
    return (actual - expected).norm() / expected.norm()


def check(tuning: str) -> bool:
    with TemporaryDirectory() as folder:
        run = run_qed(folder, tuning)
        network = Network(folder, run)
        losses, gradients = train(network)
    errors = defaultdict(list, loss=[relative_error(run["steps"]["loss"], losses)])
    for name, start in run["start"].items():
        moved = gradients[name].abs() > LEAST_GRADIENT
        ours, theirs = run["end"][name] - start, network.trained[name] - start
        errors["gradient"].append(relative_error(run["gradient"][name], gradients[name]))
        errors["update"].append(relative_error(ours[moved], theirs[moved]))
    worst = {what: torch.stack(each).max().item() for what, each in errors.items()}
    figures = ", ".join(f"{what} {error:.1e}" for what, error in worst.items())
    print(f"{tuning}: {len(gradients)} tensors, {len(losses)} steps; worst errors: {figures}")
    return all(worst[what] <= tolerance for what, tolerance in TOLERANCES.items())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="not needed; every check is given it")
    parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    passes = [check(tuning) for tuning in ("full", "adapter")]
    return 0 if all(passes) else 1


if __name__ == "__main__":
    sys.exit(main())
