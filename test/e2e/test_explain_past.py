"""kpad explain --history, --waste and --verdict, and its questions to other replicas."""

import http.client
import json
import ssl
from contextlib import closing

import pytest

from harness.kpad import EXPLAIN_PORT, PEER_PORT, REPORT_PORT
from harness.kube import LEASE, SYSTEM
from harness.objects import scaling
from harness.waiting import PATIENCE, eventually


def explained(kpad, *args):
    done = kpad.explain(*args)
    assert done.returncode == 0, done.stderr
    return done.stdout


def data(kpad, *args):
    return json.loads(explained(kpad, "-o", "json", *args))


def standby_of(cluster, kpad):
    standby = cluster.start_kpad()
    eventually(lambda: kpad.name in standby.get(EXPLAIN_PORT, "/peers")[1], "the standby to know the holder")
    return standby


def test_a_standby_tells_the_history_of_a_sleeper(cluster, kpad, shop):
    app = shop.deploy(scaling(target=4))
    app.load(19)
    app.runs(5)
    app.load(0)
    app.sleeps()
    standby = standby_of(cluster, kpad)
    text = explained(standby, "--history", "default/shop")
    assert text == explained(kpad, "--history", "default/shop")
    assert "to 5: concurrency" in text and "to 0: " in text.splitlines()[-1]


def test_the_overview_covers_all_buckets(cluster):
    cluster.configure("config-leader-election", buckets=2, retry_period="500ms")
    replicas = [cluster.start_kpad(), cluster.start_kpad()]
    apps = [cluster.service(f"shop-{number}").deploy(scaling(min_scale=1)) for number in range(6)]

    def rules_and_owners(replica):
        revisions = json.loads(replica.explain("-o", "json").stdout)["revisions"]
        return [each.get("rule") for each in revisions], {each["owner"] for each in revisions}

    whole = (["min-scale"] * len(apps), {each.name for each in replicas})
    eventually(lambda: all(rules_and_owners(each) == whole for each in replicas), "both to list every plan")


def ask_peer_port(kpad, path, certificate=None):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if certificate:
        context.load_cert_chain(certificate)
    with closing(http.client.HTTPSConnection(kpad.ip, PEER_PORT, context=context, timeout=PATIENCE)) as connection:
        connection.request("GET", path)
        return connection.getresponse().status


def test_only_a_replica_on_the_roster_is_answered(cluster, kpad, shop, tmp_path):
    shop.deploy()
    standby = standby_of(cluster, kpad)
    explained(standby, "shop")
    certificate = tmp_path / "pass.pem"
    certificate.write_text(json.loads(standby.get(EXPLAIN_PORT, "/peers")[1])["pass"])
    assert ask_peer_port(kpad, "/explain", certificate) == 200
    assert ask_peer_port(kpad, "/peers", certificate) == 404
    assert kpad.get(REPORT_PORT, "/explain")[0] == 400
    with pytest.raises(OSError):
        ask_peer_port(kpad, "/explain")

    def is_refused():
        cluster.kube.patch(LEASE, SYSTEM, "kpad-replicas", {"metadata": {"annotations": None}})
        try:
            return not ask_peer_port(kpad, "/explain", certificate)
        except OSError:
            return True

    standby.stop()
    eventually(is_refused, "the pass of a replica that left the roster to be refused")


def test_an_answer_that_lacks_a_replica_says_so(cluster, kpad, shop):
    app = shop.deploy()
    standby = standby_of(cluster, kpad)
    kpad.kill()
    done = standby.explain()
    assert done.returncode == 1 and kpad.name in done.stderr and app.name in done.stdout


def test_waste_is_ranked_by_pod_hours_and_counted_by_rule(cluster, kpad, shop):
    large = shop.deploy(scaling(min_scale=4))
    container = {"name": "app", "image": "example.test/app", "resources": {"limits": {"nvidia.com/gpu": "2"}}}
    small = cluster.service("cart", namespace="other").deploy(scaling(min_scale=1), containers=[container])
    eventually(
        lambda: kpad.metric("kpad_waste_pod_seconds_total", kn_revision_name=small.name, rule="min-scale"), "waste"
    )
    ranking = [(each["name"], each["waste"]) for each in data(kpad, "--waste")["revisions"]]
    assert [(name, sum(rule["podsNow"] for rule in rules)) for name, rules in ranking] == [
        (large.name, 4),
        (small.name, 1),
    ]
    lines, (pods, gpus) = explained(kpad, "--waste").splitlines(), data(kpad, "--waste")["namespaces"]
    assert "min-scale" in lines[1] and lines[4].split() == ["NAMESPACE", "POD-HOURS", "GPU-HOURS"]
    assert (pods["namespace"], pods["gpuHours"], gpus["namespace"]) == ("default", 0, "other")
    assert gpus["gpuHours"] == pytest.approx(2 * gpus["podHours"])


def test_a_dry_run_ends_in_a_verdict(cluster, kpad, shop):
    app = shop.deploy(scaling(target=4, min_scale=1, target_burst_capacity=1000))
    observer = cluster.start_kpad("--dry-run")
    assert "dry run" in kpad.explain("--verdict").stderr
    eventually(lambda: data(observer, "--verdict")["verdict"]["agreed"], "an agreement")
    kpad.stop()
    app.load(11)
    [difference, *_] = eventually(lambda: data(observer, "--verdict")["verdict"]["differences"], "a difference")
    assert difference["podHoursMore"] > 0 and str(app) in difference["example"]
    assert "agreed with stock" in explained(observer)
    observer.stop()
    assert observer.log("verdict", "agreed with stock") and observer.log("verdict", rule=difference["rule"])
