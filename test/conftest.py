"""The server that most tests share, and the choice of device."""

from pathlib import Path

import hypothesis
import pytest

from test.cluster import Cluster
from test.samples import create_types

# The same examples on every run; they may share a connection.
hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    suppress_health_check=["function_scoped_fixture", "too_slow"],
)
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--device",
        choices=["auto", "cpu", "gpu"],
        default="auto",
        help="pg_kernels.device on the shared server",
    )
    parser.addoption(
        "--released", type=Path, help="holds a DESTDIR for each released version, named after it"
    )


@pytest.fixture(scope="session")
def device(request):
    return request.config.getoption("--device")


@pytest.fixture(scope="session")
def cluster(device):
    with Cluster(settings={"pg_kernels.device": device}) as shared:
        yield shared


@pytest.fixture
def db(cluster):
    with cluster.connect() as connection:
        yield connection


@pytest.fixture(scope="session")
def sample_types(cluster):
    """The types that samples.py needs beyond PostgreSQL's own."""
    with cluster.connect() as connection:
        create_types(connection)


@pytest.fixture(scope="session")
def has_gpu(cluster):
    with cluster.connect() as connection:
        usable = "SELECT FROM pg_kernels_devices() WHERE device = 'gpu' AND usable"
        return connection.execute(usable).rowcount > 0


@pytest.fixture(autouse=True)
def skip_without_gpu(request):
    if request.node.get_closest_marker("gpu") and not request.getfixturevalue("has_gpu"):
        pytest.skip("no usable GPU")
