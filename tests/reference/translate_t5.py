"""A small outside MT system for `qed synth --translate`: T5, from English.

Translates each line of $QED_INPUT into a line of $QED_OUTPUT.
"""

import argparse
import os
from pathlib import Path

import torch
import transformers
from drivers import split_lines

MODEL = "google-t5/t5-small"
LANGUAGES = {"de": "German", "ro": "Romanian"}
BATCH = 32
MOST_TOKENS = 512


@torch.inference_mode()
def translate(sentences: list[str], language: str) -> list[str]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(MODEL).eval()
    translations = [""] * len(sentences)
    # Sentences of like length waste the least on padding.
    order = sorted(range(len(sentences)), key=lambda line: len(sentences[line]))
    for start in range(0, len(order), BATCH):
        lines = order[start : start + BATCH]
        prompts = [f"translate English to {language}: {sentences[line]}" for line in lines]
        inputs = tokenizer(
            prompts, padding=True, truncation=True, max_length=MOST_TOKENS, return_tensors="pt"
        )
        outputs = model.generate(**inputs, max_new_tokens=2 * inputs.input_ids.shape[1])
        texts = tokenizer.batch_decode(outputs, skip_special_tokens=True)
        for line, text in zip(lines, texts, strict=True):
            translations[line] = " ".join(text.split())
    return translations


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=LANGUAGES, help="to translate into")
    language = LANGUAGES[parser.parse_args().language]
    if not {"QED_INPUT", "QED_OUTPUT"} <= os.environ.keys():
        parser.error("QED_INPUT and QED_OUTPUT must name the files")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()

    translations = translate(split_lines(Path(os.environ["QED_INPUT"]).read_bytes()), language)
    text = "".join(f"{line}\n" for line in translations)
    Path(os.environ["QED_OUTPUT"]).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
