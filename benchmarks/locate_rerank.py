"""Whether a small embedding model would improve `locate`, as one more signal for its first 20 functions.

    pip install onnxruntime 'tokenizers<1' huggingface_hub
    python benchmarks/locate_rerank.py SUITE...

Each project is scored with weights fitted on the others. Held-out bugs are not used.
"""

import sys

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from locate import bugs, is_gold, left_out_hits
from tokenizers import Tokenizer

from crosscause.locate.locator import rank_report
from crosscause.locate.report import read_report
from crosscause.locate.weights import WEIGHTS
from crosscause.locate.words import PIECE
from crosscause.scoring.intervals import estimate

MODEL = "Xenova/all-MiniLM-L6-v2"
CANDIDATES = 20
TOKENS = 128


def embedder():
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_truncation(TOKENS)
    tokenizer.no_padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model_quantized.onnx"), options)

    def embed(text):
        """The model knows English, so identifiers are cut into their words."""
        words = b" ".join(PIECE.findall(text[:3000].encode())).decode(errors="replace")
        ids = np.array([tokenizer.encode(words).ids])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = model.run(None, inputs)[0][0].mean(axis=0)
        return vector / np.linalg.norm(vector)

    return embed


def main(suites):
    embed, plain, extended, alone = embedder(), [], [], []
    for case, gold, index in bugs(suites, lambda split: split != "held-out"):
        ranking = rank_report(index, report := read_report(case.manifest.alert))
        units = list(ranking.chances)[:CANDIDATES]
        right = np.array([is_gold(index.path(unit), index.tables.names[unit], gold) for unit in units])
        texts = (" ".join([index.title(unit), *index.lines(unit).values()]) for unit in units)
        likeness = np.array([*map(embed, texts)]) @ embed(report.prose)
        rows = np.array([ranking.signals[name].values[units] for name in WEIGHTS]).T
        plain.append((case.manifest.app, rows, right))
        extended.append((case.manifest.app, np.column_stack([rows, 3 * likeness]), right))
        alone.append(right[np.argsort(-likeness)[:3]].any())
    without, added = left_out_hits(plain, WEIGHTS), left_out_hits(extended, WEIGHTS | {"likeness": 1})
    gain = estimate((str(bug), float(change)) for bug, change in enumerate(added.astype(int) - without))
    print(f"{len(alone)} bugs; top 3 without the model {without.mean():.1%}, with it {added.mean():.1%}")
    print(f"gain {gain.mean:.1%} [{gain.low:.1%}, {gain.high:.1%}]; by the model alone {np.mean(alone):.1%}")


if __name__ == "__main__":
    main(sys.argv[1:])
