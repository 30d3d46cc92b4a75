"""One control plane for each pytest process, and a fresh cluster on it for each test."""

import pytest

from harness import installation
from harness.cluster import Cluster
from harness.control_plane import ControlPlane


@pytest.fixture(scope="session")
def plane():
    with ControlPlane() as started:
        installation.install(started.kube)
        yield started


@pytest.fixture
def cluster(plane):
    """Knative without an autoscaler, for tests that start kpad in their own way."""
    with Cluster(plane) as started:
        yield started
    denied = [request for account, request in plane.denials() if account == installation.ACCOUNT]
    assert not denied, "deploy/base/rbac.yaml lacks a right that kpad uses"


@pytest.fixture
def kpad(cluster):
    """Talks to the API server directly, over HTTP/2."""
    return cluster.start_kpad()


@pytest.fixture
def shop(cluster, kpad):
    """A Service with no revision yet, under a running kpad."""
    return cluster.service("shop")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    """Adds the replica counts and kpad's log to the report of a failed test."""
    report = (yield).get_result()
    cluster = item.funcargs.get("cluster")
    if report.failed and cluster and call.when != "teardown":
        steps = (f"{name}: {counts}" for (_, name), counts in cluster.world.steps.items())
        report.sections.append(("replicas", "\n".join(steps)))
        report.sections.extend((f"log of {replica.name}", replica.output[-8000:]) for replica in cluster.replicas)
