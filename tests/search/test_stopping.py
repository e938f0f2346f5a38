from functools import partial
from types import SimpleNamespace

import pyclobe as pc
from demo_study import HUMAN
from pyclobe.search.surrogate import Surrogate

explore = partial(pc.explore, pc.demo.attention, pc.demo.BOUNDS["attention"], like=HUMAN, seed=1)


def test_tolerance_stops_once_the_search_range_is_narrower():
    search = explore(tolerance=0.03)
    low, high = pc.compare(HUMAN, {"m": search}).table["search_low", "search_high"].row(0)
    assert (search.converged, search.interrupted) == (True, False)
    assert high - low < 0.03
    assert search.evaluations < explore(tolerance=0.015).evaluations < 50_000
    short = explore(tolerance=1e-6, evaluations=1000)
    assert (short.converged, short.evaluations) == (False, 1000)


def test_time_limit_ends_the_search_and_skips_a_slow_surrogate(monkeypatch):
    """The clock advances only in the model, and in the training of the surrogate."""
    now, train = [0.0], Surrogate.train

    def advance(seconds, result):
        now[0] += seconds
        return result

    clock = SimpleNamespace(monotonic=lambda: now[0], perf_counter=lambda: now[0])
    for module in ("planning", "runner"):
        monkeypatch.setattr(f"pyclobe.search.{module}.time", clock)
    monkeypatch.setattr(Surrogate, "train", lambda *arguments: advance(0.5, train(*arguments)))
    search = pc.explore(
        lambda p: advance(len(p) * 1e-3, p),
        dict.fromkeys("abcdef", (0, 1)),
        0.1,
        time_limit=10,
        seed=1,
    )
    assert 10 <= now[0] < 10.6
    assert search.evaluations > 7000
    assert not search.interrupted
