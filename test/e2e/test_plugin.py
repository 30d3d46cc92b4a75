"""What `make install` gives a team: kubectl kpad explain with the role view alone, and completion."""

import json
import os
import subprocess

import pytest

from harness import kpad as program
from harness.control_plane import programs
from harness.installation import ROLE, ROLE_BINDING
from harness.kube import POD_AUTOSCALER, ROUTE, SERVICE_ACCOUNT, SYSTEM
from harness.objects import scaling, serving
from harness.pod_states import Failure
from harness.waiting import PATIENCE, eventually


@pytest.fixture
def installed(tmp_path):
    """Runs a command with the installed files on its PATH."""
    (tmp_path / "kpad").symlink_to(program.BINARY)
    make = ["make", "-s", "-C", program.ROOT, "-o", tmp_path / "kpad", f"BUILD={tmp_path}", f"PREFIX={tmp_path}"]
    subprocess.run([*make, "install"], check=True, capture_output=True)
    env = program.environment(tmp_path) | {"PATH": f"{tmp_path}/bin:{programs()}:{os.environ['PATH']}"}
    return lambda *command: subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)


def viewer(cluster, path):
    """A kubeconfig with the part of the role view that matters here, in the namespace default alone."""
    groups = ["", "serving.knative.dev", "autoscaling.internal.knative.dev"]
    rules = [{"apiGroups": groups, "resources": ["events", "routes", "podautoscalers"], "verbs": ["list"]}]
    subject = {"kind": SERVICE_ACCOUNT.name, "name": "viewer", "namespace": SYSTEM}
    reference = {"apiGroup": "rbac.authorization.k8s.io", "kind": ROLE.name, "name": "viewer"}
    cluster.kube.create(SERVICE_ACCOUNT.new("viewer", SYSTEM))
    cluster.kube.create(ROLE.new("viewer", "default", rules=rules))
    cluster.kube.create(ROLE_BINDING.new("viewer", "default", roleRef=reference, subjects=[subject]))
    return cluster.plane.write_kubeconfig(path, {"token": cluster.plane.token("viewer")})


def test_a_team_learns_the_count_the_reason_and_what_was_ignored(cluster, kpad, shop, installed, tmp_path):
    kubeconfig = viewer(cluster, tmp_path / "kubeconfig")
    old = shop.deploy_asleep()
    app = shop.deploy(scaling(target=4, max_scale=3, keep_wram="1h"))
    shop.annotate(serving(service_pinned_scale="8 until 2h"))
    app.load(18)
    app.runs(3)

    def explain(*args):
        return installed("kubectl", "kpad", "explain", "--kubeconfig", kubeconfig, *args)

    words = ["3, of which 3 ready", "Because max-scale", "100% of Route shop", "Ready=True", "ScaledUp"]
    words += ["did you mean autoscaling.knative.dev/keep-warm", 'for 2h from now, write "8 until 20']
    eventually(
        lambda: all(word in " ".join(explain("shop").stdout.split()) for word in words),
        lambda: f"the explanation; it is {explain('shop')}",
    )
    eventually(lambda: old.name not in explain("-n", "default", "shop").stdout, "the old revision to be left out")
    assert old.name in explain(f"default/{old.name}").stdout and "max-scale" in explain().stdout
    assert "no revision, Service or Route called cart" in explain("cart").stderr
    cluster.kube.create(ROUTE.new("cart", "default", spec={"traffic": []}))
    assert "no revision of cart has a PodAutoscaler" in explain("cart").stderr
    assert "the role view" in explain("-n", SYSTEM, "shop").stderr
    assert "in its pod" in explain("--waste").stderr

    kpad.stop()
    cluster.kube.patch(POD_AUTOSCALER, *app.key, {"status": {"desiredScale": 7}}, "status")
    (revision,) = json.loads(explain(app.name, "-o", "json").stdout)["revisions"]
    assert revision["replicas"] == 7 and "reason" not in revision


def test_each_warning_is_spelt_out_once(kpad, plane, shop):
    app = shop.deploy_asleep(scaling(keep_wram="1h"))
    app.fail(Failure.QUOTA)
    app.load(1)
    eventually(lambda: app.autoscaler.condition("PodsAvailable"), "PodsAvailable", within=30 + PATIENCE)
    for reason in ("InvalidAnnotation", "ActivationFailed", "PodsUnavailable"):
        app.autoscaler.gets_event(reason)

    from_objects = program.run("explain", "--kubeconfig", plane.kubeconfig, str(app)).stdout
    for printed in (from_objects, kpad.explain(str(app)).stdout):
        assert " ".join(printed.split()).count("exceeded quota") == 1, printed
    assert from_objects.count("keep-wram") == 1 and "PodsAvailable=False, QuotaExceeded" in from_objects


def test_the_plugin_never_runs_as_an_autoscaler(installed):
    done = installed("kubectl", "kpad", "--dry-run")
    assert done.returncode == 2 and "name a command" in done.stderr


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("kpad ex", "explain"),
        ("kpad explain shop --na", "--namespace"),
        ("kpad --dry", "--dry-run"),
        ("kpad tune l", ""),
    ],
)
def test_bash_completes_commands_and_flags(installed, tmp_path, line, offered):
    script = f"""source {tmp_path}/share/bash-completion/completions/kpad
        COMP_WORDS=({line}); COMP_CWORD={line.count(" ")}; _kpad; echo "${{COMPREPLY[@]}}" """
    assert installed("bash", "-c", script).stdout.strip() == offered
