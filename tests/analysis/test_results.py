import pytest
from matplotlib.figure import Figure

import pyclobe as pc
from demo_study import DEMO, FINISHED, HUMAN, OUTPUTS


def test_search_supports_ceilings_and_recovery_but_not_sweep():
    def run_search(threshold):
        bounds = pc.demo.BOUNDS["attention"]
        return pc.explore(
            pc.demo.attention, bounds, like=pc.patterns(DEMO, threshold), evaluations=1500, seed=1
        )

    models = {"searched": run_search(0.125), "anything": OUTPUTS["anything"]}
    assert (
        0.8
        < pc.compare(HUMAN, models).ceilings().table.filter(model="searched")["ceiling"].item()
        < 1
    )
    assert pc.recovery(models, like=HUMAN, repeats=9, seed=1).table.row(0) == (
        "searched",
        "searched",
        1,
    )
    with pytest.raises(ValueError, match="give a function that searches"):
        pc.sweep(DEMO, models, [0.1])
    assert (
        pc.sweep(DEMO, {"m": run_search}, [0.125]).table["patterns"].item() == models["searched"].n
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pc.compare(HUMAN, {"m": FINISHED}).ceilings(), "needs raw outputs"),
        (lambda: pc.compare(DEMO.table, OUTPUTS, 2371, thresholds=0.125).ceilings(), "trials=12"),
        (
            lambda: pc.compare(HUMAN, {"m": OUTPUTS["attention"].drop("anchor") * 9}).ceilings(),
            "requires probabilities",
        ),
        (lambda: pc.recovery({"m": FINISHED}, like=HUMAN), "needs raw outputs"),
        (lambda: pc.recovery(OUTPUTS, like=DEMO.table, thresholds=0.125), "trials=12"),
        (lambda: pc.sweep(DEMO, {"m": FINISHED}, [0.1]), "finished patterns"),
        (lambda: pc.sweep(HUMAN[:5], OUTPUTS, [0.1]), "each person's values"),
    ],
)
def test_insufficient_data_error_names_the_requirement(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    "analyze",
    [
        lambda: pc.replication(HUMAN),
        lambda: pc.recovery(OUTPUTS, like=HUMAN, people=5, trials=3, seed=1),
        lambda: pc.sweep(DEMO, OUTPUTS, [0.1, 0.2]),
        lambda: pc.compare_groups(
            DEMO.filter(DEMO.ids[:50]), DEMO.filter(DEMO.ids[50:]), thresholds=0.125, seed=1
        ),
    ],
)
def test_results_are_reproducible_printable_and_plottable(analyze):
    answer = analyze()
    assert repr(answer) == repr(analyze())
    assert repr(answer).endswith(".")
    assert answer.plot(Figure().subplots()).get_legend().get_texts()
