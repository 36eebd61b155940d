"""Whether a small embedding model would improve `locate`, as one more signal for its first 15 functions.

    pip install sentence-transformers
    python benchmarks/locate_rerank.py SUITE...

Each project is scored with weights fitted on the others. Held-out bugs are not used.
"""

import sys

import numpy as np
from locate import bugs, is_gold, left_out_hits
from sentence_transformers import SentenceTransformer

from crosscause.locate.locator import rank_report
from crosscause.locate.report import read_report
from crosscause.locate.weights import WEIGHTS
from crosscause.scoring.intervals import estimate

MODEL = "ibm-granite/granite-embedding-small-english-r2"
CANDIDATES = 15
REPORT_TOKENS, FUNCTION_TOKENS = 384, 192
SCALE = 20
"""Makes differences in likeness about as large as those in the other signals."""


def embed(model, texts, tokens):
    model.max_seq_length = tokens
    return model.encode(texts, batch_size=8, normalize_embeddings=True)


def text_of(index, unit):
    code = "\n".join(filter(None, map(str.strip, index.lines(unit).values())))
    return f"{'/'.join(index.path(unit).split('/')[-2:])} {index.tables.names[unit]}\n{code[:2000]}"


def main(suites):
    model, plain, extended, alone = SentenceTransformer(MODEL, model_kwargs={"dtype": "bfloat16"}), [], [], []
    for case, gold, index in bugs(suites, lambda split: split != "held-out"):
        ranking = rank_report(index, report := read_report(case.manifest.alert))
        units = list(ranking.chances)[:CANDIDATES]
        right = np.array([is_gold(index.path(unit), index.tables.names[unit], gold) for unit in units])
        functions = embed(model, [text_of(index, unit) for unit in units], FUNCTION_TOKENS)
        likeness = functions @ embed(model, [report.title, report.text], REPORT_TOKENS).mean(axis=0)
        rows = np.array([ranking.signals[name].values[units] for name in WEIGHTS]).T
        plain.append((case.manifest.app, rows, right))
        extended.append((case.manifest.app, np.column_stack([rows, SCALE * likeness]), right))
        alone.append(right[np.argsort(-likeness)[:3]].any())
    without, added = left_out_hits(plain, WEIGHTS), left_out_hits(extended, WEIGHTS | {"likeness": 1})
    gain = estimate((str(bug), float(change)) for bug, change in enumerate(added.astype(int) - without))
    print(f"{len(alone)} bugs; top 3 without the model {without.mean():.1%}, with it {added.mean():.1%}")
    print(f"gain {gain.mean:.1%} [{gain.low:.1%}, {gain.high:.1%}]; by the model alone {np.mean(alone):.1%}")


if __name__ == "__main__":
    main(sys.argv[1:])
