"""How far a contender's results are from those in f32."""

from collections.abc import Sequence

import numpy as np

from peers.pairs import Pair

# The peers return the sum of the 13 hidden states, embeddings first, with these weights.
LAYER_WEIGHTS = (0.0,) * 12 + (1.0,)


def tags(rows: Sequence[dict]) -> np.ndarray:
    kinds = ("mt_words", "gaps", "src_words")
    return np.array([item["tag"] for row in rows for kind in kinds for item in row[kind]])


def drift_of_rows(rows: Sequence[dict], exact: Sequence[dict]) -> str:
    """Compares results in the form of qed's JSONL rows."""
    differences = [abs(row["hter"] - f32["hter"]) for row, f32 in zip(rows, exact, strict=True)]
    return (
        f"HTER {np.mean(differences):.4f}, {np.mean(tags(rows) == tags(exact)):.2%} of tags agree"
    )


def drift_of_states(
    pairs: Sequence[Pair], states: Sequence[np.ndarray], exact: Sequence[np.ndarray]
) -> str:
    """Compares a peer's states, one array of [token, feature] for each of `pairs`."""
    measured, expected = (np.concatenate(side, dtype=np.float64) for side in (states, exact))
    return (
        f"relative RMS error {np.linalg.norm(measured - expected) / np.linalg.norm(expected):.1e}"
    )
