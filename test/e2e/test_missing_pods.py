"""A revision that has fewer pods than its load needs says why."""

import re

from harness import kpad as program
from harness import manual
from harness.objects import scaling
from harness.pod_states import Failure
from harness.waiting import PATIENCE, eventually

AVAILABLE, LIMITED = "PodsAvailable", "ScalingLimited"


def labels(explanation):
    return re.findall(r"^  (\w+)", explanation, re.MULTILINE)


def test_missing_pods_and_a_maximum_are_reported_until_they_end(cluster, kpad, plane):
    """One test, so that all cases share the 30 seconds that kpad waits."""
    crowded, over_quota = (cluster.service(name).deploy(scaling(target=4, min_scale=1)) for name in ("shop", "cart"))
    capped = cluster.service("blog").deploy(scaling(target=4, max_scale=3))
    crowded.fail(Failure.UNSCHEDULABLE, spared=2)
    over_quota.fail(Failure.QUOTA, spared=2)
    for app in (crowded, over_quota, capped):
        app.load(19)
    eventually(lambda: "needs 5 pods, which is more" in kpad.explain("blog").stdout, "explain to name the maximum")
    assert not crowded.autoscaler.condition(AVAILABLE)
    eventually(lambda: crowded.autoscaler.condition(AVAILABLE), AVAILABLE, within=30 + PATIENCE)

    for app, reason, words in (
        (crowded, "Unschedulable", "Insufficient cpu"),
        (over_quota, "QuotaExceeded", "exceeded quota"),
    ):
        message = app.autoscaler.shows(AVAILABLE, "False", reason=reason, severity="Warning")["message"]
        assert message.startswith("2 of 5 pods") and words in message
        assert words in app.autoscaler.gets_event("PodsUnavailable")["message"]
        assert words in " ".join(kpad.explain(app.name).stdout.split())
        assert words in kpad.explain("--history", app.name).stdout
        assert kpad.metric("kpad_pods_missing", kn_revision_name=app.name, reason=reason) == 3
        assert app.autoscaler.condition("Ready")["status"] == "True"
    shown = manual.example("troubleshooting.md", "text", "Too few pods are running")
    printed = kpad.explain("default/shop").stdout
    assert labels(printed) == labels(shown) and re.findall(r"> wants +5  ", shown)[0] in printed
    assert "max-scale 3" in capped.autoscaler.shows(LIMITED, "True", reason="MaxScale")["message"]
    capped.autoscaler.gets_event(LIMITED)

    leftovers = program.run("cleanup", "--kubeconfig", plane.kubeconfig).stdout
    assert AVAILABLE in leftovers and LIMITED in leftovers

    crowded.recover()
    capped.annotate(scaling(max_scale=5))
    crowded.autoscaler.loses(AVAILABLE)
    capped.autoscaler.loses(LIMITED)
    eventually(lambda: kpad.metric("kpad_pods_missing", kn_revision_name=crowded.name) == 0, "the metric to clear")
