import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_sdist_has_tests_and_builds_complete_wheel(tmp_path):
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(command, check=True, capture_output=True)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as archive:
        sources = {name.partition("/")[2] for name in archive.getnames()}
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        installed = set(wheel.namelist())
    data = {p.relative_to(ROOT).as_posix() for p in ROOT.glob("tests/data/**/*") if p.is_file()}
    assert data | {"conftest.py", ".github/workflows/ci.yml"} <= sources
    assert {"pyclobe/report/page.css", "pyclobe_rcompat/golden/clobe-0.8.0.jsonl"} <= installed
