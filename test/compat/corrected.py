"""A pytest plugin for the last release's tests. Those in corrected.toml must fail, so that the list stays true."""

import tomllib
from pathlib import Path

import pytest

CORRECTED: dict[str, str] = tomllib.loads(Path(__file__).with_name("corrected.toml").read_text())


def pytest_configure(config: pytest.Config) -> None:
    for test, wrong_result in CORRECTED.items():
        file, _, function = test.partition("[")[0].partition("::")
        path = config.rootpath / file
        if not path.is_file() or f"def {function}(" not in path.read_text():
            raise pytest.UsageError(f"corrected.toml: the last release has no test {test}")
        if not wrong_result:
            raise pytest.UsageError(f"corrected.toml: say which wrong result {test} expected")


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if wrong_result := CORRECTED.get(item.nodeid) or CORRECTED.get(item.nodeid.partition("[")[0]):
            item.add_marker(pytest.mark.xfail(reason=wrong_result, strict=True))
