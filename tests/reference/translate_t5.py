"""A small outside MT system for `qed synth --translate`: T5, from English.

Translates each line of $QED_INPUT into a line of $QED_OUTPUT.
"""

import argparse
import os
import tempfile
from pathlib import Path

import ctranslate2
import transformers
from drivers import split_lines

MODEL = "google-t5/t5-small"
LANGUAGES = {"de": "German", "ro": "Romanian"}
BATCH = 64
MOST_TOKENS = 512


def translate(sentences: list[str], language: str) -> list[str]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    prompts = [f"translate English to {language}: {sentence}" for sentence in sentences]
    ids = tokenizer(prompts, truncation=True, max_length=MOST_TOKENS).input_ids
    with tempfile.TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(MODEL).convert(folder, force=True)
        results = ctranslate2.Translator(folder, compute_type="int8").translate_batch(
            [tokenizer.convert_ids_to_tokens(each) for each in ids],
            beam_size=1,
            max_batch_size=BATCH,
        )
    outputs = [tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in results]
    texts = tokenizer.batch_decode(outputs, skip_special_tokens=True)
    return [" ".join(text.split()) for text in texts]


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
