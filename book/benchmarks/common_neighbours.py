"""All common-neighbour counts of a dense graph: bit-packed popcount against float32 `A @ A.T`.

Both use every core. The popcount's time includes packing. Each figure is the best of three runs.
"""

from pathlib import Path
from timeit import repeat

import numpy as np
import pandas as pd

import rgg
from rgg.net.kernel import common_neighbors, pack


def race(n):
    joined = rgg.sample(rgg.Sphere(), n, rgg.Exponential()).graph.astype(bool).toarray()
    matrix = joined.astype(np.float32)
    assert np.array_equal(common_neighbors(pack(joined))[:64], matrix[:64] @ matrix.T)
    popcount = min(repeat(lambda: common_neighbors(pack(joined)), number=1, repeat=3))
    product = min(repeat(lambda: matrix @ matrix.T, number=1, repeat=3))
    return {"n": n, "popcount_seconds": popcount, "float32_seconds": product, "speedup": product / popcount}


if __name__ == "__main__":
    table = pd.DataFrame([race(n) for n in (2048, 4096, 8192)])
    table.to_csv(Path(__file__).parent / "results/common_neighbours.csv", index=False, float_format="%.3g")
    print(table)
