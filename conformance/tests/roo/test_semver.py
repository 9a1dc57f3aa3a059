import pytest
from plugwire.profiles.roo import semver


def test_ranges_are_judged_as_npm_does():
    for wanted in ("", "*", "1.10.x", "=v1.10.2", "^1.2", "~1.10.1", ">1.9", "1.2 - 1.10", "0||^1"):
        assert semver.includes(wanted, "1.10.2"), wanted
    for wanted in ("2", "1.1", "~1.9", "^1.11", ">1.10", ">*", "1.10.2-rc.1", "1 - 1.9", "^0"):
        assert not semver.includes(wanted, "1.10.2"), wanted
    for wanted in ("soon", "1 || soon", "1 | 2", "^", "1.", "01", "1.0.0.0", ">=1,<2"):
        with pytest.raises(ValueError, match="not a comparator"):
            semver.includes(wanted, "1.10.2")
