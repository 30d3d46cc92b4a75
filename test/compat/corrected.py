"""A pytest plugin for the last release's tests. Those in corrected.toml must fail, so that the list stays true."""

import tomllib
from pathlib import Path

import pytest

CORRECTED: dict[str, str] = tomllib.loads(Path(__file__).with_name("corrected.toml").read_text())


def split_name(name: str) -> tuple[str, str]:
    test, _, case = name.partition("[")
    return test, case.removesuffix("]")


def covers(entry: str, item: pytest.Item) -> bool:
    (listed_test, words), (test, case) = split_name(entry), split_name(item.nodeid)
    return test == listed_test and words in case


def pytest_configure(config: pytest.Config) -> None:
    for entry, wrong_result in CORRECTED.items():
        file, _, function = split_name(entry)[0].partition("::")
        path = config.rootpath / file
        if not path.is_file() or f"def {function}(" not in path.read_text():
            raise pytest.UsageError(f"corrected.toml: the last release has no test {entry}")
        if not wrong_result:
            raise pytest.UsageError(f"corrected.toml: say which wrong result {entry} expected")


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        for entry, wrong_result in CORRECTED.items():
            if covers(entry, item):
                item.add_marker(pytest.mark.xfail(reason=wrong_result, strict=True))
