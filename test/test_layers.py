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
    "matrix": {"measures", "search", "text"},
    "measures": {"search", "text"},
    "search": {"text"},
}


@pytest.mark.parametrize("layer", LAYERS)
def test_layer_includes_only_those_below(layer):
    included = {
        folder
        for file in (SOURCE / layer).rglob("*.*")
        for folder in re.findall(r'#include "(\w+)/', file.read_text())
    }
    assert included <= {layer, "runtime", *BELOW.get(layer, ())}
    assert layer in included


@pytest.mark.parametrize("layer", ["search", "text", "engine", "index"])
def test_layer_names_no_formula(layer):
    files = list((SOURCE / layer).rglob("*.*"))
    assert files
    formula = re.compile(r"[Jj]aro|[Ww]inkler|prefix_weight|Sketch|record::")
    assert [file.name for file in files if formula.search(file.read_text())] == []
