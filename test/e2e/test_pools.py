"""Services that share a fixed number of GPUs."""

import json
import signal

from harness.api_proxy import WRITES, Fault
from harness.kube import EVENT, LEASE, SYSTEM
from harness.objects import gpus, scaling
from harness.pod_states import Failure
from harness.waiting import eventually, stays


def ledger_version(cluster):
    return cluster.kube.get(LEASE, SYSTEM, "kpad-pool-gpus")["metadata"]["resourceVersion"]


def test_an_idle_pod_makes_way_and_all_can_see_why(cluster, kpad):
    cluster.edit_config("config-autoscaler", {"pool.gpus": "2 nvidia.com/gpu"})
    chat = cluster.service("chat").deploy_asleep(scaling(target=1), **gpus(1))
    kept = cluster.service("kept").deploy(scaling(min_scale=1), **gpus(1))
    draw = cluster.service("draw", "art").deploy(scaling(keep_warm="4h"), **gpus(1))
    cluster.service("web").deploy(scaling(min_scale=3)).runs(3)

    chat.load(3)
    chat.runs(1)
    waits = chat.autoscaler.shows("PodsAvailable", "False", reason="PoolFull")
    assert (draw.steps, kept.steps, chat.steps) == ([1, 0], [1], [0, 1]) and draw.mode == "Proxy"
    assert "pool gpus has room for" in waits["message"]
    assert "makes way for default/chat-00001" in kpad.explain("--history", "draw").stdout
    assert "default/kept-00001 (1)" in kpad.explain("chat").stdout
    assert "another namespace" in draw.autoscaler.gets_event("Sleeping")["message"]
    assert not [event for event in cluster.kube.items(EVENT, "art") if "chat" in event["message"]]

    def missing():
        return json.loads(kpad.explain("--pool", "gpus", "-o", "json").stdout)["pool"]["missing"]

    eventually(lambda: missing() == kpad.metric("kpad_pool_missing", pool="gpus") == 2, "two GPUs to be missing")
    assert "waits: pods that rank higher fill the pool" in kpad.explain("--pool", "gpus").stdout
    assert "no valid pool of that name" in kpad.explain("--pool", "tpus").stderr

    cluster.edit_config("config-autoscaler", {"pool.gpus": "9 gpus"})
    kpad.logs("pool.gpus", "it stays at 2 nvidia.com/gpu", severity="ERROR")
    assert kpad.metric("kpad_pool_invalid_keys") == 1
    version = ledger_version(cluster)
    stays(lambda: (ledger_version(cluster), chat.replicas), (version, 1), 2, "a steady pool")

    cluster.edit_config("config-autoscaler", {"pool.gpus": None})
    chat.reaches(3)
    chat.autoscaler.loses("PodsAvailable")


def test_a_deploy_into_a_full_pool_gets_its_first_pod(cluster, kpad):
    cluster.edit_config("config-autoscaler", {"pool.gpus": "2 nvidia.com/gpu"})
    busy = cluster.service("busy").deploy(scaling(target=1), **gpus(1))
    busy.load(5)
    busy.runs(2)
    new = cluster.service("new").deploy(scaling(min_scale=0), start_delay=2, **gpus(1))
    assert busy.steps[:3] == [1, 2, 1] and new.steps[:3] == [1, 0, 1]


def test_a_failing_deploy_gives_the_pod_back(cluster, kpad):
    cluster.edit_config("config-autoscaler", {"pool.gpus": "1 nvidia.com/gpu"})
    busy = cluster.service("busy").deploy(**gpus(1))
    busy.load(5)
    typo = cluster.service("typo").deploy(scaling(min_scale=1), failure=Failure.STARTING, **gpus(1))
    busy.reaches(0)
    typo.reaches(1)
    typo.fail(Failure.INVALID_IMAGE)
    busy.runs(1)
    typo.reaches(0)


def test_a_mistake_keeps_the_last_good_value_across_a_restart(cluster, kpad):
    cluster.edit_config("config-autoscaler", {"pool.gpus": "4 nvidia.com/gpu"})
    app = cluster.service("chat").deploy(scaling(target=1), **gpus(1))
    cluster.edit_config("config-autoscaler", {"pool.gpus.default": "limit=2"})
    eventually(lambda: "limit=2" in str(cluster.kube.get(LEASE, SYSTEM, "kpad-pool-gpus")), "the key to be stored")
    kpad.stop()
    cluster.edit_config("config-autoscaler", {"pool.gpus": "4 gpus", "pool.gpus.default": "limt=3"})
    kpad.start()
    kpad.logs("it stays at limit=2")
    app.load(9)
    app.reaches(2)
    app.holds(2, 1)


def test_without_its_ledger_nobody_grows_and_nobody_loses_pods(cluster):
    cluster.edit_config("config-autoscaler", {"pool.gpus": "4 nvidia.com/gpu"})
    kpad = cluster.start_kpad(proxied=True)
    app = cluster.service("chat").deploy(scaling(target=1), **gpus(1))
    app.load(2)
    app.runs(2)
    kpad.stop()
    kpad.api.inject(Fault(WRITES, "kpad-pool-gpus", times=None, status=500))
    app.load(9)
    kpad.start()
    kpad.logs("cannot use the Lease kpad-pool-gpus")
    app.holds(2, 1)
    kpad.api.heal()
    app.reaches(4)


def test_a_standby_wakes_a_member_into_free_room_while_its_owner_is_frozen(cluster):
    cluster.configure("config-leader-election", lease_duration="1h", renew_deadline="30m", retry_period="10m")
    cluster.edit_config("config-autoscaler", {"pool.gpus": "1 nvidia.com/gpu"})
    owner = cluster.start_kpad()
    first, second = (cluster.service(name).deploy_asleep(**gpus(1)) for name in ("first", "second"))
    standby = cluster.start_kpad()
    cluster.activator.link.redial(standby.report_url)
    eventually(lambda: cluster.activator.link.connected_to == standby.report_url, "the activator to move")
    owner.signal(signal.SIGSTOP)
    try:
        first.load(1)
        first.reaches(1)
        second.load(1)
        second.holds(0, 3)
    finally:
        owner.signal(signal.SIGCONT)
