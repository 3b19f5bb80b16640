import pytest

import legibly
from legibly.restore import restorer_for


@pytest.fixture(scope="session")
def restorer():
    return restorer_for(legibly.load())
