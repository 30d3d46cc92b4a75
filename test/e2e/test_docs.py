"""The manual points only at things that exist, and names all that the program offers."""

import re

import pytest

from harness import kpad
from harness.kpad import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


def test_the_tests_that_it_cites_exist():
    tests = "".join(path.read_text() for path in (ROOT / "test/e2e").glob("test_*.py"))
    cited = re.findall(r"`(test_\w+)`", MANUAL)
    assert cited and [name for name in cited if f"def {name}(" not in tests] == []


def test_every_own_metric_is_described():
    names = set(re.findall(r'"(kpad_\w+)"', (ROOT / "pkg/metrics/metrics.c").read_text()))
    assert names and {name for name in names if f"`{name}" not in MANUAL} == set()


@pytest.mark.parametrize("command", ["advise", "explain", "check", "replay", "tune", "cleanup"])
def test_the_flags_that_it_shows_exist(command):
    uses = re.findall(rf"kpad {command}\b[^`\n]*", MANUAL)
    known = kpad.run(command, "--help").stdout
    assert uses and [flag for use in uses for flag in re.findall(r" (--?[a-z-]+)", use) if flag not in known] == []
