"""How far a contender's results are from those in f32, in the terms of the fidelity budget."""

from collections.abc import Sequence

import numpy as np

from peers.heads import KINDS


def tags(rows: Sequence[dict]) -> np.ndarray:
    return np.array([item["tag"] for row in rows for kind in KINDS for item in row[kind]])


def drift_of_rows(rows: Sequence[dict], exact: Sequence[dict]) -> str:
    """Compares results in the form of qed's JSONL rows."""
    differences = [abs(row["hter"] - f32["hter"]) for row, f32 in zip(rows, exact, strict=True)]
    return (
        f"HTER {np.mean(differences):.4f}, {np.mean(tags(rows) == tags(exact)):.2%} of tags agree"
    )
