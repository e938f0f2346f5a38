import html
import re

import pytest

import pyclobe as pc

PEOPLE = pc.demo.people()


def render_report(result, directory):
    result.report(directory / "r.html")
    return html.unescape((directory / "r.html").read_text("utf-8"))


def test_sections_are_ordered_and_list_missed_participants(tmp_path):
    result = pc.compare(PEOPLE, pc.demo.MODELS, thresholds=0.125)
    page = render_report(result, tmp_path)
    starts = [heading.split()[0] for heading in re.findall("<h2>(.*)</h2>", page)]
    assert starts == [
        "What",
        "The",
        "How",
        "Could",
        "Does",
        "Who",
        "Were",
        "What",
        "Methods,",
        "To",
    ]
    assert f'<p class="verdict">{result.verdict}</p>' in page
    assert set(re.findall(r'(?:src|href)="(.{10})', page)) == {"data:image"}
    for name, listed in re.findall(r"(?s)<h3>(\w+)</h3>\n<p>It misses(.*?)</table>", page):
        assert sorted(re.findall(r"p\d{3}", listed)) == result.people.remove(name)["ppt"].to_list()
    assert page.count("It misses") == 3
    assert page == render_report(result, tmp_path)


def test_omitted_section_has_a_note_with_the_reason(tmp_path):
    human = pc.PatternSet(pc.imac([[0.9, 0.1]], 0.1), counts=[1])
    page = render_report(pc.compare(human, {"m": pc.orderings(2)}, 3), tmp_path)
    assert not re.findall("<h2>.*(ranking|differences real|noise|threshold matter)", page)
    assert "The test of trial noise is left out, because" in page


def test_generated_script_reproduces_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pc.read_table(pc.demo.TRIALS).write_csv("it's.csv")
    pc.read_table(pc.demo.MODELS["attention"]).write_csv("m.csv")
    people = pc.proportions(
        "it's.csv",
        stimulus="stimulus",
        response="response",
        target="rare",
        stimuli=["C", "A"],
        anchor=0.5,
    )
    page = render_report(pc.compare(people, {"m": "m.csv"}, weight=0.3, thresholds=0.2), tmp_path)
    assert str(tmp_path) not in page
    (tmp_path / "r.html").unlink()
    exec(re.search("(?s)<pre>(.*)</pre>", page)[1], {})
    assert html.unescape((tmp_path / "r.html").read_text("utf-8")) == page


def test_report_never_replaces_data(tmp_path):
    with pytest.raises(ValueError, match="html"):
        pc.compare(PEOPLE, pc.demo.MODELS, thresholds=0.125).report(tmp_path / "people.csv")
