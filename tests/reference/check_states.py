"""Compares every hidden state of qed's encoder in f32 with that of transformers.

qed runs all the pairs as one batch, and transformers runs each alone.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import torch
import transformers
from drivers import driver_output, split_lines
from huggingface_hub import hf_hub_download

ENCODERS = (
    "FacebookAI/xlm-roberta-base",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
)
LANGUAGES = ("en-de", "en-zh", "et-en", "ne-en", "ro-en", "ru-en", "si-en")
MOST_TOKENS = 512
TOLERANCE = 1e-3

Ids = list[int]


def opening(data: Path, languages: str, lines: int) -> list[str]:
    """The first `lines` of a development set, as one source and one MT."""
    paths = (data / "mlqe-pe" / languages / f"dev.{side}" for side in ("src", "mt"))
    return [" ".join(split_lines(path.read_bytes())[:lines]) for path in paths]


def sample(data: Path) -> list[Ids]:
    pairs = [opening(data, languages, 1) for languages in LANGUAGES]
    pairs += [["Yes", "Ja"], ["قطة صغيرة 🐈", "小さな猫 🐈"]]
    pairs += [opening(data, "ru-en", 5), opening(data, "en-zh", 40), opening(data, "ne-en", 40)]
    # The encoders share one vocabulary.
    tokenizer = transformers.XLMRobertaTokenizer.from_pretrained(ENCODERS[0], local_files_only=True)
    return [tokenizer(*pair, truncation=True, max_length=MOST_TOKENS).input_ids for pair in pairs]


@torch.inference_mode()
def reference_states(folder: Path, sequences: list[Ids]) -> np.ndarray:
    """As [layer, token, feature], the sequences end to end."""
    model = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32).eval()
    runs = (model(torch.tensor([ids]), output_hidden_states=True) for ids in sequences)
    return torch.cat([torch.cat(run.hidden_states) for run in runs], dim=1).numpy()


def check(encoder: str, sequences: list[Ids]) -> bool:
    folder = Path(hf_hub_download(encoder, "config.json", local_files_only=True)).parent
    expected = reference_states(folder, sequences)
    output = driver_output("print_states", (" ".join(map(str, ids)) for ids in sequences), encoder)
    states = np.frombuffer(output, np.float32).reshape(expected.shape)
    worst = np.abs(states - expected).max(axis=(1, 2))
    print(
        f"{encoder}: states differ by at most {worst.max():.1e} (layer {worst.argmax()}), "
        f"and by {worst[-1]:.1e} in the last layer"
    )
    return bool(worst.max() <= TOLERANCE)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds mlqe-pe")
    parser.add_argument("encoders", nargs="*", help="further encoders, already pulled")
    arguments = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()

    sequences = sample(arguments.data)
    print(f"{len(sequences)} pairs of {sorted(map(len, sequences))} tokens")
    passes = [check(encoder, sequences) for encoder in (*ENCODERS, *arguments.encoders)]
    return 0 if all(passes) else 1


if __name__ == "__main__":
    sys.exit(main())
