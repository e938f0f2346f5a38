import pyclobe as pc
from demo_study import DEMO, HUMAN, OUTPUTS


def test_sweep_of_real_study(real_people, study_files):
    swept = pc.sweep(
        real_people, study_files / "ibre" / "oscar_outputs.csv.gz", [0.05, 0.125, 0.2, 0.3]
    )
    assert swept.table["universal", "human_patterns", "outside", "alpha", "beta"].rows() == [
        (541, 87, 77, 274 / 354, 19 / 454),
        (2083, 90, 11, 289 / 354, 98 / 1993),
        (1867, 80, 0, 304 / 354, 95 / 1787),
        (1095, 90, 0, 295 / 354, 56 / 1005),
    ]


def test_sweep_is_compare_at_each_threshold():
    swept = pc.sweep(DEMO, OUTPUTS, [0.05, 0.3])
    assert swept.table.equals(pc.compare(HUMAN, OUTPUTS).sweep([0.05, 0.3]).table)
    for (threshold,), rows in swept.table.group_by("threshold"):
        table = pc.compare(pc.patterns(DEMO, threshold), OUTPUTS).table
        assert rows[table.columns].equals(table)
