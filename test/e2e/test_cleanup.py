"""kpad cleanup prepares the way back to the stock autoscaler, with no daemon."""

from harness import kpad as program
from harness.kube import POD_AUTOSCALER
from harness.objects import DELETION_COST, scaling, serving
from harness.pod_states import Failure
from harness.waiting import eventually


def cleanup(cluster, *flags):
    done = program.run("cleanup", "--kubeconfig", cluster.plane.kubeconfig, *flags)
    assert not done.stderr
    return done.stdout


def test_it_lists_what_stock_would_ignore_or_refuse(cluster):
    cluster.configure(max_scale_down_rate="fast")
    plain, floored, warm = (cluster.service(name) for name in ("plain", "floored", "warm"))
    plain.deploy(scaling(min_scale=1), wait=False)
    floored.annotate(serving(service_min_scale=2))
    warm.deploy(scaling(keep_warm="24h"), wait=False)
    listing = cleanup(cluster)
    for word in ("floored", "service-min-scale", "default/warm", "keep-warm", "max-scale-down-rate", "fast"):
        assert word in listing, listing
    assert "default/plain" not in listing


def test_only_apply_removes_kpads_conditions_and_it_leaves_the_others(cluster, kpad, shop):
    app = shop.deploy()
    app.fail(Failure.INVALID_IMAGE)
    shop.annotate(serving(service_pinned_scale=1))
    marks = [(holder, "ActivationHealthy") for holder in (app.autoscaler, app, shop)]
    marks += [(holder, "ScalePinned") for holder in (app.autoscaler, shop)]
    eventually(lambda: all(holder.condition(type_) for holder, type_ in marks), "kpad's conditions")
    kpad.stop()

    cleanup(cluster)
    assert all(holder.condition(type_) for holder, type_ in marks)
    cleanup(cluster, "--apply")
    for holder, type_ in marks:
        holder.loses(type_)
    assert app.autoscaler.condition("ScaleTargetInitialized")["status"] == "True"


def test_apply_removes_kpads_status_annotations_and_leaves_the_others(cluster, kpad, shop):
    app = shop.deploy(scaling(scale_down_delay="1h"))
    eventually(lambda: "autoscaling.knative.dev/summary" in str(app.autoscaler.get()["status"]), "the summary")
    kpad.stop()
    more = scaling(ordered=3, demand=3) | {"example.com/note": "kept"}
    cluster.kube.patch(POD_AUTOSCALER, *app.key, {"status": {"annotations": more}}, "status")
    assert "autoscaling.knative.dev/summary" in cleanup(cluster, "--apply")
    assert cluster.kube.get(POD_AUTOSCALER, *app.key)["status"]["annotations"] == {"example.com/note": "kept"}


def test_apply_removes_kpads_deletion_costs_and_leaves_the_others(cluster):
    app = cluster.service("shop").deploy(scaling(initial_scale=3), wait=False)
    ours, theirs, taken_over = app.runs(3)
    app.annotate_pod(ours, {DELETION_COST: "5"} | scaling(deletion_cost=5))
    app.annotate_pod(theirs, {DELETION_COST: "7"})
    app.annotate_pod(taken_over, {DELETION_COST: "9"} | scaling(deletion_cost=5))
    cleanup(cluster, "--apply")
    eventually(lambda: not app.pod_annotations(ours), "kpad's cost to go")
    assert [app.pod_annotations(pod)[DELETION_COST] for pod in (theirs, taken_over)] == ["7", "9"]


def test_a_missing_kubeconfig_is_named(tmp_path):
    done = program.run("cleanup", "--kubeconfig", tmp_path / "missing")
    assert done.returncode != 0 and "missing" in done.stderr
