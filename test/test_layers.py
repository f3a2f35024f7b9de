"""Includes point one way: postgres, engine, the kernels, runtime."""

import re

import pytest

from test.examples import ROOT

SOURCE = ROOT / "src"
LAYERS = sorted({file.relative_to(SOURCE).parts[0] for file in SOURCE.rglob("*.h")})
KERNELS = set(LAYERS) - {"postgres", "engine", "runtime"}
BELOW = {
    "postgres": {"engine", *KERNELS},
    "engine": KERNELS,
    "index": {"measures", "search", "text"},
    "linkage": {"measures", "search", "text"},
    "matrix": {"measures", "search", "text"},
    "measures": {"search", "text"},
    "search": {"text"},
}
BELOW_IN_POSTGRES = {
    "array_planning": {"values"},
    "functions": {"engine", "values"},
    "join": {"engine", "scores", "values"},
    "index": {"scores", "values"},
    "scores": {"values"},
    "engine": {"values"},
}


def included_by(folder, within=""):
    pattern = re.compile(rf'#include "{within}(\w+)/')
    return {name for file in folder.rglob("*.*") for name in pattern.findall(file.read_text())}


@pytest.mark.parametrize("layer", LAYERS)
def test_layer_includes_only_those_below(layer):
    included = included_by(SOURCE / layer)
    assert included <= {layer, "runtime", *BELOW.get(layer, ())}
    assert layer in included


@pytest.mark.parametrize("folder", sorted(SOURCE.glob("postgres/*/")), ids=lambda path: path.name)
def test_part_of_postgres_includes_only_those_below(folder):
    included = included_by(folder, "postgres/")
    assert included <= {folder.name, "support", *BELOW_IN_POSTGRES.get(folder.name, ())}
    assert folder.name in included


@pytest.mark.parametrize("layer", ["search", "text", "engine", "index"])
def test_layer_names_no_formula(layer):
    files = list((SOURCE / layer).rglob("*.*"))
    assert files
    formula = re.compile(r"[Jj]aro|[Ww]inkler|prefix_weight|Sketch|record::")
    assert [file.name for file in files if formula.search(file.read_text())] == []
