import pytest

import pyclobe as pc


@pytest.fixture(scope="session")
def study(real_people, study_files):
    return pc.compare(real_people, str(study_files / "ibre" / "oscar_*"))
