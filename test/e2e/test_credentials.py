"""Each way to reach the API server and sign in to it."""

import json

import pytest

from harness.api_proxy import ApiProxy
from harness.installation import ACCOUNT, derive_account
from harness.kube import POD, ApiError, Kube
from harness.objects import scaling
from harness.pki import Authority
from harness.waiting import eventually, stays

USER = f"system:serviceaccount:knative-serving:{ACCOUNT}"


def scales(cluster):
    cluster.service("shop").deploy(scaling(min_scale=2)).runs(2)


def start_as(cluster, tmp_path, user):
    return cluster.start_kpad("--kubeconfig", str(cluster.plane.write_kubeconfig(tmp_path / "config", user)))


def plugin(tmp_path, script):
    path = tmp_path / "plugin"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": str(path), "interactiveMode": "Never"}}


def is_refused(kube):
    try:
        kube.items(POD)
    except ApiError as error:
        return error.status == 401
    return False


def test_a_token_in_a_kubeconfig(cluster, tmp_path):
    token = cluster.plane.token(ACCOUNT)
    cluster.configure("config-logging", **{"loglevel.autoscaler": "debug"})
    kpad = start_as(cluster, tmp_path, {"token": token})
    scales(cluster)
    assert token not in kpad.output


def test_a_client_certificate(cluster, tmp_path):
    pair = cluster.plane.authority.issue("kpad-client", "DNS:kpad", subject=f"/CN={USER}")
    start_as(cluster, tmp_path, {"client-certificate": str(pair.certificate), "client-key": str(pair.key)})
    scales(cluster)


def test_an_exec_plugin_is_run_again_when_its_token_is_refused(cluster, tmp_path):
    for name, token in (("first", "expired"), ("later", cluster.plane.token(ACCOUNT))):
        answer = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": token}}
        (tmp_path / name).write_text(json.dumps(answer))
    start_as(cluster, tmp_path, plugin(tmp_path, f"cd {tmp_path}; cat first; cp later first"))
    scales(cluster)


def test_a_failing_plugin_is_named(cluster, tmp_path):
    config = cluster.plane.write_kubeconfig(tmp_path / "config", plugin(tmp_path, "exit 3"))
    kpad = cluster.add_kpad("--kubeconfig", str(config)).start(ready=False)
    kpad.logs(str(tmp_path / "plugin"))
    assert not kpad.is_ready()


def test_a_rotated_token_is_picked_up(cluster):
    account = derive_account(cluster.kube, "rotating", lambda rules: rules)
    kpad = cluster.start_kpad(account=account)
    plane = cluster.plane
    old = Kube(plane.host, plane.port, (kpad.credentials / "token").read_text(), plane.authority.client_context())
    (kpad.credentials / "token").write_text(cluster.plane.token(ACCOUNT))
    cluster.plane.kubectl("delete", "serviceaccount", "--namespace", "knative-serving", account)
    eventually(lambda: is_refused(old), "the old token to be refused")
    scales(cluster)


def test_a_server_that_another_authority_signed_is_refused(cluster, tmp_path):
    kpad = cluster.add_kpad()
    (kpad.credentials / "ca.crt").write_text(Authority(tmp_path).certificate.read_text())
    kpad.start(ready=False).logs("certificate")
    stays(kpad.is_ready, False, 1, "readiness")


def test_an_api_server_on_ipv6(cluster):
    try:
        proxy = ApiProxy(cluster.plane, "::1")
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    cluster.callback(proxy.close)
    cluster.start_kpad(env={"KUBERNETES_SERVICE_HOST": "::1", "KUBERNETES_SERVICE_PORT": str(proxy.port)})
    scales(cluster)
    assert proxy.writes("/scale")
