"""Rules on the source that import-linter cannot state."""

import ast
from collections import Counter
from pathlib import Path

MODULES = sorted((Path(__file__).resolve().parents[1] / "src").rglob("*.py"))


def test_no_folder_has_more_than_ten_modules():
    counts = Counter(path.parent.name for path in MODULES if not path.name.startswith("__"))
    assert counts["selection"] > 0
    assert {folder: count for folder, count in counts.items() if count > 10} == {}


def test_every_numeric_constant_says_why():
    """On its own line, or in a comment that heads its run of assignments."""
    bare = []
    for path in MODULES:
        lines = path.read_text(encoding="utf-8").splitlines()
        headed = set()
        for node in ast.parse("\n".join(lines)).body:
            if not (isinstance(node, ast.Assign) and ast.unparse(node.targets[0]).isupper()):
                continue
            if lines[node.lineno - 2].startswith("#") or node.lineno - 1 in headed:
                headed.add(node.end_lineno)
            numbers = [n for n in ast.walk(node) if type(getattr(n, "value", None)) in (int, float)]
            if numbers and node.end_lineno not in headed and "  # " not in lines[node.lineno - 1]:
                bare.append(f"{path.name}: {lines[node.lineno - 1]}")
    assert bare == []
