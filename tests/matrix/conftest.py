import pytest

from guest import Guest


@pytest.fixture(scope="session")
def guest(tmp_path_factory):
    """One AArch64 machine for all tests. Each puts back what it changes."""
    with Guest(tmp_path_factory.mktemp("guest")) as machine:
        yield machine
