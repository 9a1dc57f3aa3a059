import pytest
from plugwire import profiles
from plugwire.errors import UsageError


def pytest_runtest_setup(item):
    for name in (each for each in profiles.PUBLISHED if each in item.path.name):
        try:
            profiles.find(name)
        except UsageError as lack:
            pytest.skip(str(lack))
