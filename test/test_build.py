"""The build's choice of CUDA, and its id."""

import re
import subprocess

import pytest

from test.examples import ROOT


@pytest.fixture
def make(tmp_path):
    """Runs make with an nvcc of that release, as far as the build's id."""

    def make(release, *variables):
        nvcc, id_file = tmp_path / "nvcc", tmp_path / "build_id.cpp"
        nvcc.write_text(f"#!/bin/sh\necho 'Cuda compilation tools, release {release}, V1'\n")
        nvcc.chmod(0o755)
        command = ["make", "-s", f"BUILD={tmp_path}", f"NVCC={nvcc}", *variables, id_file]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
        return done.stdout + done.stderr, done.returncode == 0 and id_file.read_text()

    return make


def test_old_nvcc_is_passed_over_and_named(make):
    printed, build_id = make("11.8")
    assert "without CUDA" in printed
    assert "11.8" in printed
    assert build_id == make("12.0", "CUDA=no")[1]


def test_old_nvcc_is_an_error_if_cuda_is_asked_for(make):
    printed, built = make("11.8", "CUDA=yes")
    assert not built
    assert "needs 12.0 or later" in printed


def test_builds_that_differ_only_in_cuda_have_different_ids(make):
    ids = [make("12.0", *v)[1] for v in ([], ["CUDA=no"], ["CUDA_ARCHS=90"], [])]
    assert len(set(ids)) == 3
    assert ids[0] == ids[-1]


@pytest.mark.parametrize(
    ("known", "blackwell"), [("75 80 90", []), ("75 80 90 100 103 120", ["100", "120"])]
)
def test_blackwell_gets_machine_code_from_a_toolkit_that_knows_it(tmp_path, known, blackwell):
    """Or a driver that is older than the toolkit would have to compile its PTX, and could not."""
    nvcc, flags = tmp_path / "nvcc", tmp_path / "cuda.flags"
    nvcc.write_text(
        f"""#!/bin/sh
        [ "$1" = --version ] && echo 'release 12.9, V1' || printf 'sm_%s\\n' {known}"""
    )
    nvcc.chmod(0o755)
    subprocess.run(["make", "-s", f"BUILD={tmp_path}", f"NVCC={nvcc}", flags], cwd=ROOT, check=True)
    made_from = re.findall(r"arch=compute_(\d+),code=sm_(\d+)", flags.read_text())
    assert made_from == [(a, a) for a in ("75", "80", "90")] + [("75", a) for a in blackwell]
