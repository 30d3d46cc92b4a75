"""The examples of the manual, for tests to run."""

import re

from harness.control_plane import ROOT


def example(page: str, language: str, title: str = "") -> str:
    """The first block in that language: of the section with that title, or else of the page."""
    text = (ROOT / "docs" / page).read_text()
    section = text.split(f"# {title}\n")[1].split("\n## ")[0] if title else text
    return str(re.findall(rf"```{language}\n(.*?)```", section, re.DOTALL)[0])
