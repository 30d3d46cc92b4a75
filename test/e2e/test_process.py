"""The daemon as a process: flags, start, the Lease, and the end."""

import pytest

from harness import installation
from harness import kpad as program
from harness.api_proxy import Fault
from harness.cluster import ONLY_BUCKET
from harness.control_plane import ROOT
from harness.kube import CONFIG_MAP, LEASE, SYSTEM
from harness.objects import scaling
from harness.waiting import eventually, stays

VERSION = (ROOT / "VERSION").read_text().strip()


def test_help_and_version():
    assert VERSION in program.run("--version").stdout
    usage = program.run("--help")
    assert usage.returncode == 0
    assert all(word in usage.stdout for word in ("--kubeconfig", "--dry-run", "explain", "check", "replay", "cleanup"))


def test_an_unknown_flag_is_named():
    refusal = program.run("--no-such-flag")
    assert refusal.returncode != 0 and "no-such-flag" in refusal.stderr


def test_a_missing_variable_is_named(cluster):
    kpad = cluster.add_kpad()
    del kpad.env["SYSTEM_NAMESPACE"]
    assert kpad.start(ready=False).await_exit() > 0
    assert "SYSTEM_NAMESPACE" in kpad.output


def test_stocks_flags_are_accepted_with_one_dash_or_two(cluster):
    cluster.start_kpad("-kube-api-qps=100", "--kube-api-burst", "200", "-v=2", "--logtostderr")
    cluster.service("shop").deploy(scaling(min_scale=2))


def test_it_takes_the_stock_lease_before_any_other_write_and_releases_it(cluster):
    app = cluster.service("shop").deploy(wait=False)
    kpad = cluster.start_kpad(proxied=True)
    app.shows("Ready", "True")
    assert cluster.holder() == f"{kpad.name}_{kpad.ip}"
    assert "/leases" in kpad.api.writes()[0].path
    assert {exchange.headers["User-Agent"] for exchange in kpad.api.exchanges} == {f"kpad/{VERSION}"}

    kpad.stop()
    assert cluster.holder() == ""
    assert eventually(lambda: cluster.activator.link.close_codes, "the WebSocket to close") == [1012]


def test_it_is_ready_but_writes_nothing_while_another_holds_the_lease(cluster):
    held = {"holderIdentity": f"stock_{cluster.plane.subnet.allocate()}", "leaseDurationSeconds": 3600}
    cluster.kube.create(LEASE.new(ONLY_BUCKET, SYSTEM, spec=held))
    kpad = cluster.start_kpad(proxied=True)
    app = cluster.service("shop").deploy(scaling(min_scale=2), wait=False)
    stays(kpad.api.writes, [], 3, "the writes")
    cluster.kube.patch(LEASE, SYSTEM, ONLY_BUCKET, {"spec": {"holderIdentity": ""}})
    app.runs(2)


def test_nothing_is_written_before_the_first_lists_are_complete(cluster):
    app = cluster.service("shop").deploy(scaling(min_scale=2), wait=False)
    kpad = cluster.add_kpad(proxied=True)
    refused = kpad.api.inject(Fault("GET", "/routes", times=None, status=500))
    kpad.start(ready=False)
    eventually(lambda: refused.hits >= 2, "the list to be tried again")
    assert not kpad.is_ready() and not kpad.api.writes("/namespaces/default/")
    kpad.api.heal()
    app.runs(2)


def test_a_missing_permission_is_named_and_needs_no_restart(cluster):
    account = installation.derive_account(
        cluster.kube, "no-routes", lambda rules: installation.without(rules, "routes")
    )
    kpad = cluster.add_kpad(account=account).start(ready=False)
    kpad.logs("routes", "rbac.yaml")
    installation.derive_account(cluster.kube, account, list)
    kpad.await_ready()


def test_a_missing_crd_is_named(cluster):
    kpad = cluster.add_kpad(proxied=True)
    kpad.api.inject(Fault("GET", "/podautoscalers", times=None, status=404, message="the server could not find it"))
    kpad.start(ready=False).logs("podautoscalers", "CRD")


@pytest.mark.parametrize("load", [0, 10], ids=["idle", "busy"])
def test_a_steady_cluster_gets_no_writes_and_no_log_lines(cluster, load):
    kpad = cluster.start_kpad(proxied=True)
    app = cluster.service("shop").deploy(scaling(target=4, min_scale=3))
    app.load(load)
    app.holds(3, seconds=8)

    def activity():
        return len(kpad.api.writes("/namespaces/default/")), kpad.log()

    stays(activity, activity(), 5, "the writes and the log")


def test_it_waits_for_a_missing_config_autoscaler(cluster):
    cluster.kube.delete(CONFIG_MAP, "knative-serving", "config-autoscaler")
    kpad = cluster.add_kpad().start(ready=False)
    kpad.logs("knative-serving/config-autoscaler", severity="ERROR")
    assert not kpad.is_ready() and cluster.holder() == ""
    cluster.kube.create(CONFIG_MAP.new("config-autoscaler", "knative-serving"))
    kpad.await_ready()
