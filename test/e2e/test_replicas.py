"""Several replicas: Leases, forwarding, bucket Services, and one writer for each revision."""

import signal
import time
from collections import Counter
from datetime import datetime, timedelta

from harness import installation, vitals
from harness.activator import Link
from harness.api_proxy import WRITES, Fault
from harness.kpad import REPORT_PORT
from harness.kube import CORE_SERVICE, ENDPOINT_SLICE, ENDPOINTS, LEASE, SYSTEM
from harness.objects import annotations_of, scaling
from harness.waiting import eventually, stays
from harness.wire import Report, Stat, batch

BUCKET = "autoscaler-bucket-00-of-01"
DURATION = 8  # Of a quick Lease. A crowded machine can stall a renewal for some seconds.
WORKLOADS = "/namespaces/default/"


def quick_leases(cluster, buckets=1):
    timing = {"lease_duration": f"{DURATION}s", "renew_deadline": f"{DURATION - 2}s", "retry_period": "500ms"}
    cluster.configure("config-leader-election", buckets=buckets, **timing)


def leads(cluster, replica):
    eventually(lambda: cluster.holder() == replica.identity, f"{replica.name} to hold the Lease")
    eventually(lambda: replica.metric("kpad_leases_held") == 1, f"{replica.name} to know that it does")


def leader_and_standby(cluster, **options):
    """The activator is attached to the standby."""
    leader = cluster.start_kpad(**options)
    leads(cluster, leader)
    standby = cluster.start_kpad(proxied=True)
    attach(cluster, standby)
    return leader, standby


def attach(cluster, replica):
    cluster.activator.link.redial(replica.report_url)
    eventually(lambda: cluster.activator.link.connected_to == replica.report_url, "the activator to move")


def sleeper(cluster, name="shop"):
    app = cluster.service(name).deploy(scaling(target=1, initial_scale=0))
    app.sleeps()
    return app


def holders(cluster):
    return {each["metadata"]["name"]: each["spec"]["holderIdentity"] for each in cluster.kube.items(LEASE, SYSTEM)}


def stock_holds(cluster, bucket=BUCKET, seconds=3600):
    identity = f"stock_{cluster.plane.subnet.allocate()}"
    cluster.kube.create(LEASE.new(bucket, SYSTEM, spec={"holderIdentity": identity, "leaseDurationSeconds": seconds}))
    return identity


def test_a_released_lease_is_taken_at_once(cluster):
    cluster.configure("config-leader-election", lease_duration="1h", renew_deadline="30m", retry_period="10m")
    leader, standby = leader_and_standby(cluster)
    app = sleeper(cluster)
    assert not standby.api.writes()

    stopped = time.monotonic()
    leader.stop()
    leads(cluster, standby)  # With these periods, only its watch can have told it.
    app.load(1)
    app.reaches(1)
    lists = [each for each in standby.api.exchanges if each.at > stopped and "podautoscalers?" in each.path]
    assert not lists, "the standby's caches should be warm"
    assert cluster.kube.get(LEASE, SYSTEM, BUCKET)["spec"]["leaseTransitions"] == 1


def test_a_request_that_comes_as_the_leader_dies_is_served(cluster):
    leader, standby = leader_and_standby(cluster)
    app = sleeper(cluster)
    assert cluster.kube.get(LEASE, SYSTEM, BUCKET)["spec"]["leaseDurationSeconds"] == 15
    leader.kill()
    renewed = datetime.fromisoformat(cluster.kube.get(LEASE, SYSTEM, BUCKET)["spec"]["renewTime"])
    app.load(1)
    app.reaches(1)
    leads(cluster, standby)
    acquired = datetime.fromisoformat(cluster.kube.get(LEASE, SYSTEM, BUCKET)["spec"]["acquireTime"])
    assert acquired - renewed >= timedelta(seconds=15)


def test_a_restarted_process_resumes_its_own_lease(cluster):
    cluster.configure("config-leader-election", lease_duration="1h")
    kpad = cluster.start_kpad()
    leads(cluster, kpad)
    kpad.kill()
    kpad.start()
    leads(cluster, kpad)
    assert cluster.kube.get(LEASE, SYSTEM, BUCKET)["spec"]["leaseTransitions"] == 0


def test_a_live_lease_is_not_seized(cluster):
    quick_leases(cluster)
    stock = stock_holds(cluster)
    kpad = cluster.start_kpad(proxied=True)
    stays(kpad.api.writes, [], DURATION + 1, "the standby's writes")
    assert cluster.holder() == stock
    cluster.kube.patch(LEASE, SYSTEM, BUCKET, {"spec": {"holderIdentity": "", "leaseDurationSeconds": 1}})
    leads(cluster, kpad)


def test_a_deleted_lease_stays_with_its_holder_and_an_edited_one_is_obeyed(cluster):
    leader, standby = leader_and_standby(cluster)
    cluster.kube.delete(LEASE, SYSTEM, BUCKET)
    leads(cluster, leader)
    assert not standby.api.writes() and not leader.log("lost bucket")

    cluster.kube.patch(LEASE, SYSTEM, BUCKET, {"spec": {"holderIdentity": standby.identity}})
    leads(cluster, standby)
    leader.logs("lost bucket", standby.identity, severity="INFO")
    assert leader.metric("kpad_leases_held") == 0


def test_a_standby_with_a_silent_watch_still_takes_over(cluster):
    cluster.configure("config-leader-election", lease_duration="1h", retry_period="500ms")
    leader, standby = leader_and_standby(cluster)
    eventually(
        lambda: any("leases?" in each.path and "watch" in each.path for each in standby.api.exchanges), "a watch"
    )
    standby.api.silence_watches("leases")
    leader.stop()
    leads(cluster, standby)


def test_reports_are_forwarded_to_the_holder(cluster):
    leader, standby = leader_and_standby(cluster)
    app = sleeper(cluster)
    app.load(3)
    app.reaches(3)
    assert not standby.api.writes()
    leader.logs("scaled from 0")


def test_reports_go_through_the_bucket_service_when_the_ip_is_closed(cluster):
    leader, _ = leader_and_standby(cluster, env={"POD_IP": cluster.plane.subnet.allocate()})
    cluster.network.tunnels[f"{BUCKET}.{SYSTEM}.svc.cluster.local:{REPORT_PORT}"] = (leader.ip, REPORT_PORT)
    app = sleeper(cluster)
    app.load(1)
    app.reaches(1)


def test_a_report_without_an_owner_waits_for_one(cluster, kpad):
    app = sleeper(cluster)
    kpad.stop()
    cluster.kube.delete(LEASE, SYSTEM, BUCKET)
    stock_holds(cluster)
    kpad.start()
    attach(cluster, kpad)
    cluster.activator.link.send(batch([Report(*app.key, Stat("activator-0", concurrency=3, requests=3))]))
    app.runs(1)  # That much needs no owner.
    cluster.kube.patch(LEASE, SYSTEM, BUCKET, {"spec": {"holderIdentity": ""}})
    kpad.logs("scaled from 1")


def test_reports_do_not_circle(cluster):
    """Two replicas each take the other for the holder."""
    first, second = cluster.add_kpad(proxied=True), cluster.add_kpad(proxied=True)
    founder = cluster.start_kpad()
    app = sleeper(cluster)
    founder.stop()
    for replica, other in ((first, second), (second, first)):
        spec = {"holderIdentity": f"other_{other.ip}", "leaseDurationSeconds": 3600}
        cluster.kube.patch(LEASE, SYSTEM, BUCKET, {"spec": spec})
        replica.start()
        seen = replica.api.exchanges
        eventually(
            lambda seen=seen: sum(each.status == 200 and "/leases" in each.path for each in seen) >= 3, "a watch"
        )
        replica.api.partition()
    attach(cluster, first)
    with vitals.calm(first), vitals.calm(second):
        app.load(1)
        app.holds(0, seconds=4)


def test_buckets_are_spread_evenly_and_stay_put(cluster):
    quick_leases(cluster, buckets=6)

    def shares_become(*replicas):
        even = dict.fromkeys((each.identity for each in replicas), 6 // len(replicas))
        eventually(lambda: Counter(holders(cluster).values()) == even, lambda: f"{even}, not {holders(cluster)}")

    first = cluster.start_kpad()
    shares_become(first)
    second, third = cluster.start_kpad(), cluster.start_kpad()
    shares_become(first, second, third)
    apps = [sleeper(cluster, f"shop-{number}") for number in range(6)]
    settled = holders(cluster)
    for app in apps:
        app.load(1)
    for app in apps:
        app.reaches(1)
    stays(lambda: holders(cluster), settled, 3, "the holders")
    assert sum(len(each.log("scaled from 0")) for each in cluster.replicas) == len(apps)

    third.kill()
    shares_become(first, second)
    first.stop()
    shares_become(second)
    second.stop()
    leases = cluster.kube.items(LEASE, SYSTEM)
    assert [(each["spec"]["holderIdentity"], annotations_of(each)) for each in leases] == [("", {})] * 6


def test_stocks_buckets_are_left_alone_while_the_rest_are_shared(cluster):
    quick_leases(cluster, buckets=5)
    for index in range(3):
        stock_holds(cluster, f"autoscaler-bucket-{index:02}-of-05")
    stocks = cluster.kube.items(LEASE, SYSTEM)
    replicas = [cluster.start_kpad(), cluster.start_kpad()]
    eventually(lambda: [each.metric("kpad_leases_held") for each in replicas] == [1, 1], "a bucket each")
    stays(lambda: cluster.kube.items(LEASE, SYSTEM)[:3], stocks, 2, "stock's Leases")


def holds_at(cluster, ip, account=installation.ACCOUNT):
    """The API server refuses loopback endpoints. Nothing dials this address, since the replica is alone."""
    for earlier in cluster.replicas:
        earlier.stop()
    return cluster.start_kpad(env={"POD_IP": ip}, account=account)


def stored_with(cluster, kind, ip):
    def stored():
        found = cluster.kube.get(kind, SYSTEM, BUCKET)
        return found if f"'{ip}'" in str(found) else None

    return eventually(stored, f"{kind.name} {BUCKET} to name {ip}")


def test_the_bucket_service_follows_the_holder(cluster):
    for ip, family in (("192.0.2.1", "IPv4"), ("192.0.2.2", "IPv4"), ("2001:db8::1", "IPv6")):
        holds_at(cluster, ip)
        found = stored_with(cluster, ENDPOINT_SLICE, ip)
        conditions = {"ready": True, "serving": True, "terminating": False}
        assert found["endpoints"] == [{"addresses": [ip], "conditions": conditions}]
        assert (found["addressType"], found["ports"]) == (family, [{"name": "http", "protocol": "TCP", "port": 8080}])
        assert found["metadata"]["labels"] == {"kubernetes.io/service-name": BUCKET}
    spec = cluster.kube.get(CORE_SERVICE, SYSTEM, BUCKET)["spec"]
    assert spec["ports"] == [{"name": "http", "protocol": "TCP", "port": 8080, "targetPort": 8080}]
    assert "selector" not in spec
    assert not cluster.kube.get(ENDPOINTS, SYSTEM, BUCKET)


def test_an_older_role_gets_endpoints(cluster):
    account = installation.account_before_1_22(cluster.kube)
    for ip in ("192.0.2.1", "192.0.2.2"):
        holds_at(cluster, ip, account)
        subset = {"addresses": [{"ip": ip}], "ports": [{"name": "http", "port": 8080, "protocol": "TCP"}]}
        assert stored_with(cluster, ENDPOINTS, ip)["subsets"] == [subset]


def test_a_bucket_service_that_cannot_be_written_is_retried_quietly(cluster):
    kpad = cluster.add_kpad(proxied=True, env={"POD_IP": "192.0.2.1"})
    kpad.api.inject(Fault(WRITES, "endpointslices", times=2, status=500))
    kpad.start()
    stored_with(cluster, ENDPOINT_SLICE, "192.0.2.1")
    assert len(kpad.log("cannot point")) == 1


def test_a_stateful_set_shares_by_ordinal_without_leases(cluster):
    cluster.configure("config-leader-election", buckets=2)
    shared = {"STATEFUL_SERVICE_NAME": "peers", "STATEFUL_SERVICE_PROTOCOL": "ws", "STATEFUL_SERVICE_PORT": "8080"}
    for name in ("autoscaler-0", "autoscaler-1"):
        replica = cluster.start_kpad(env=shared | {"STATEFUL_CONTROLLER_ORDINAL": name})
        cluster.network.tunnels[f"{name}.peers.{SYSTEM}.svc.cluster.local:8080"] = (replica.ip, REPORT_PORT)
    apps = [sleeper(cluster, f"shop-{number}") for number in range(6)]
    for app in apps:
        app.load(1)
    for app in apps:
        app.reaches(1)
    eventually(lambda: sum(len(each.log("scaled from 0")) for each in cluster.replicas) == len(apps), "a line each")
    assert all(each.log("scaled from 0") for each in cluster.replicas)
    assert not cluster.kube.items(LEASE, SYSTEM) and not cluster.kube.items(CORE_SERVICE, SYSTEM)


def test_a_paused_leader_does_not_write_when_it_resumes(cluster):
    quick_leases(cluster)
    leader, standby = leader_and_standby(cluster, proxied=True)
    app = sleeper(cluster)
    link = Link(leader.report_url)
    cluster.callback(link.close)
    eventually(lambda: link.connected_to, "a second activator")

    leader.signal(signal.SIGSTOP)
    eventually(lambda: vitals.is_stopped(leader), "the pause")
    leader.api.silence_watches()  # So that nothing but its own clock can warn it.
    link.send(batch([Report(*app.key, Stat("activator-1", concurrency=50, requests=50))]))
    leads(cluster, standby)
    resumed = time.monotonic()
    leader.signal(signal.SIGCONT)
    leader.logs("lost bucket")
    stays(lambda: leader.api.writes(WORKLOADS, since=resumed), [], 3, "the old leader's writes")
    assert cluster.holder() == standby.identity


def test_a_leader_cut_off_from_its_lease_stops_writing_before_it_passes(cluster):
    """The hardest partition: its other writes would still arrive."""
    quick_leases(cluster)
    leader, standby = leader_and_standby(cluster, proxied=True)
    app = cluster.service("shop").deploy(scaling(min_scale=1))
    leader.api.silence_watches("leases")
    leader.api.inject(Fault(path="/leases", times=None, delay=30, status=504))
    floors = iter(range(10_000))

    def keep_it_busy_until_deposed():
        app.annotate(scaling(min_scale=2 + next(floors) % 2))
        time.sleep(0.1)
        return standby.api.writes(WORKLOADS)

    eventually(keep_it_busy_until_deposed, "the standby to write")
    takeover = standby.api.writes("/leases")[0].at
    assert leader.api.writes(WORKLOADS, since=takeover - DURATION), "the leader should work while it may"
    assert not leader.api.writes(WORKLOADS, since=takeover)


def test_a_partitioned_leader_is_replaced_and_returns_as_a_standby(cluster):
    quick_leases(cluster)
    leader, standby = leader_and_standby(cluster, proxied=True)
    app = sleeper(cluster)
    with vitals.calm(leader):
        leader.api.partition()
        app.load(2)
        app.reaches(2)
        assert leader.metric("kpad_leases_held") == 0 and leader.is_ready()
        healed = time.monotonic()
        leader.api.heal()
        attach(cluster, leader)
        app.load(4)
        app.reaches(4)
    assert not leader.api.writes(WORKLOADS, since=healed)
    assert cluster.holder() == standby.identity
