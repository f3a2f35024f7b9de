"""Includes point one way: postgres, engine, the kernels, runtime."""

import re

import pytest

from test.examples import ROOT

SOURCE = ROOT / "src"
LAYERS = sorted(folder.name for folder in SOURCE.iterdir())
KERNELS = set(LAYERS) - {"postgres", "engine", "runtime"}
MATCHING = {"text", "search", "measures", "matrix"}
BELOW = {"postgres": {"engine", *KERNELS}, "engine": KERNELS} | dict.fromkeys(MATCHING, MATCHING)


@pytest.mark.parametrize("layer", LAYERS)
def test_layer_includes_only_those_below(layer):
    included = {
        folder
        for file in (SOURCE / layer).rglob("*.*")
        for folder in re.findall(r'#include "(\w+)/', file.read_text())
    }
    assert included <= {layer, "runtime", *BELOW.get(layer, ())}
    assert layer in included
