"""Makes the demo's files: `python -m pyclobe.demo.simulate`."""

import numpy as np
import polars as pl

from pyclobe import demo


def main() -> None:
    """Write 120 simulated people, with 16 training and 48 test trials, and 1,500 runs per model."""
    rng = np.random.default_rng(1)
    draws = rng.random((120, 4, 12))
    learning, attention = rng.uniform(0, 3.5, (120, 1)), rng.uniform(0, 1, (120, 1))
    strengths: np.ndarray = np.array([-0.4, -1, -0.3, 1]) + attention * np.array([-0.3, 0, 1, 0])
    evidence: np.ndarray = learning * strengths + rng.normal(0, 0.1, strengths.shape)
    probabilities: np.ndarray = 1 / (1 + np.exp(-evidence))
    is_rare: np.ndarray = draws < probabilities[:, :, None]
    rows = [
        (f"p{index[0] + 1:03}", demo.STIMULI[index[1]], "rare" if is_rare[index] else "common")
        for index in np.ndindex(is_rare.shape)
    ]
    tables = {demo.TRIALS: pl.DataFrame(rows, ["ppt", "stimulus", "response"], orient="row")}
    for name, bounds in demo.BOUNDS.items():
        lows, highs = np.array([*bounds.values()]).T
        outputs = getattr(demo, name)(rng.uniform(lows, highs, (1500, len(bounds))))
        table = pl.DataFrame(outputs.round(3), demo.STIMULI, orient="row")
        tables[demo.MODELS[name]] = table.select(pl.lit(0.5).alias("anchor"), pl.all())
    blocks = rng.permuted(np.tile(["AB"] * 6 + ["AC"] * 2, (120, 2, 1)), axis=2)
    ids = np.repeat([f"p{index + 1:03}" for index in range(120)], blocks[0].size)
    tables[demo.TRAINING] = pl.DataFrame({"ppt": ids, "stimulus": blocks.ravel()})
    for path, table in tables.items():
        table.write_csv(path, compression="gzip")


if __name__ == "__main__":
    main()
