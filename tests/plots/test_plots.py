import io

import numpy as np
import pytest
from matplotlib.figure import Figure

import pyclobe as pc

RNG = np.random.default_rng(1)
HUMAN = pc.patterns(dict(zip("ABCD", RNG.random((4, 80)), strict=True)), 0.15)
MODELS = {f"_$\\bad{i}$": RNG.random((10 * i + 5, 4)) for i in range(10)}
RESULT = pc.compare(HUMAN, MODELS)


@pytest.fixture
def ax():
    figure = Figure((9, 5), layout="constrained")
    yield figure.subplots()
    figure.savefig(io.BytesIO())  # names must not be read as mathematics


def get_legend_labels(ax):
    return [entry.get_text().replace(r"\$", "$") for entry in ax.get_legend().get_texts()]


def test_plane_shows_each_model_with_its_own_marker(ax):
    assert RESULT.plot(ax, zone=pc.split_half(HUMAN, splits=50, seed=1)) is ax
    assert get_legend_labels(ax) == [*RESULT.table["model"], "zone of adequacy"]
    assert [tuple(line.get_xydata()[0]) for line in ax.lines] == RESULT.table[
        "alpha", "beta"
    ].rows()
    assert len({line.get_marker() for line in ax.lines}) == 10


def test_weight_curves_run_from_beta_to_one_minus_alpha(ax):
    ends = RESULT.plot_weights(ax).lines[0].get_ydata()[[0, -1]]
    assert ends == pytest.approx([RESULT.table["beta"][0], 1 - RESULT.table["alpha"][0]])


def test_frequencies_mark_what_a_model_produces(ax):
    RESULT.plot_frequencies(ax, top=HUMAN.n)
    proportions = np.array([bar.get_width() for bar in ax.patches])
    assert proportions.sum() == pytest.approx(1)
    assert proportions[ax.lines[1].get_ydata()].sum() == pytest.approx(RESULT.table["alpha"][0])


def test_hasse_diagram_has_only_the_covering_relations(ax):
    pc.plot_pattern(pc.patterns({"A": [3], "B": [2], "C": [1], "D": [2.6]}, 0.5), ax=ax)
    names = {text.get_position(): text.get_text() for text in ax.texts if text.get_text()}
    lines = {names[line.xyann] + names[line.xy] for line in ax.texts if not line.get_text()}
    assert lines == {"AB", "DB", "BC"}
    with pytest.raises(ValueError, match="transitive"):
        pc.plot_pattern([[2, 1, -1], [2, 2, 1], [2, 2, 2]], ax=ax)


def test_discovery_curve_passes_through_the_data(ax):
    observed, extrapolated = pc.forecast(HUMAN).plot(ax).lines
    assert [*observed.get_xydata()[-1]] == [*extrapolated.get_xydata()[0]] == [80, HUMAN.n]


def test_label_selects_pattern(ax):
    pc.plot_pattern(pc.patterns({"A": [0.1, 0.9], "B": [0.5, 0.5]}, 0.1), "A > B", ax)
    assert {t.get_text(): t.get_position()[1] for t in ax.texts if t.get_text()} == {
        "A": 0,
        "B": -1,
    }


def test_zone_is_drawn_from_its_central_95_percent(ax):
    zone = pc.split_half(HUMAN, seed=1)
    corners = zone.plot(ax).collections[-1].get_paths()[0].get_extents().get_points()
    assert corners == pytest.approx(np.quantile(zone.table["alpha", "beta"], [0.025, 0.975], 0))


def test_rejects_zone_of_another_sample(ax):
    others = pc.patterns(dict(zip("ABCD", RNG.random((4, 80)), strict=True)), 0.15)
    for zone in [pc.split_half(others, splits=9), pc.split_half(HUMAN, 999, splits=9)]:
        with pytest.raises(ValueError, match="other people|universal set of 999"):
            RESULT.plot(ax, zone=zone)


def test_model_style_is_independent_of_rank():
    figure, models = Figure((10, 3.5), layout="constrained"), list(MODELS.items())
    styles = []
    for ax, weight, start in zip(figure.subplots(1, 3), (0, 1, 0.5), (7, 7, 7), strict=True):
        result = pc.compare(HUMAN, dict(models[start:]), weight=weight)
        lines = result.plot(ax, legend=weight < 1).lines
        expected = zip(result.table["model"], lines, strict=True)
        styles.append({name: (line.get_color(), line.get_marker()) for name, line in expected})
    assert list(styles[0]) != list(styles[1])
    assert styles[0] == styles[1] == styles[2]
    assert [ax.get_legend() is None for ax in figure.axes] == [False, True, False]
    figure.savefig(io.BytesIO())
    assert min(ax.get_position().width for ax in figure.axes) > 0.22
