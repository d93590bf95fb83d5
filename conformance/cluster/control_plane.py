"""etcd, the API server, the scheduler and a few controllers, on loopback and with no kubelet."""

import json
import re
import secrets
import socket
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from .api import LOOPBACK, Api
from .evictions import add_probe_node, probe_is_evicted
from .sandbox import open_sandbox
from .servers import Servers, program

# Python's standard library cannot make a key pair, and the examples need Node anyway.
_PRINT_PRIVATE_KEY = """
const { privateKey } = require("crypto").generateKeyPairSync("rsa", { modulusLength: 2048 });
process.stdout.write(privateKey.export({ type: "pkcs1", format: "pem" }));
"""


class ControlPlane(NamedTuple):
    api: Api
    kubeconfig: Path


@contextmanager
def running_control_plane(
    *, plugins: Sequence[str] = (), controllers: Sequence[str] = ()
) -> Iterator[ControlPlane]:
    """With these admission plugins and controllers, besides the usual ones."""
    with TemporaryDirectory(prefix="conformance-") as name, Servers(Path(name)) as servers:
        folder, token = Path(name), secrets.token_hex()
        etcd_port, peer_port, api_port = _free_ports(3)
        certificate = folder / "apiserver.crt"

        servers.start("etcd", _etcd_flags(folder, etcd_port, peer_port))
        flags = _api_server_flags(folder, etcd_port, api_port, token)
        if is_at_least_1_34():
            flags["feature-gates"] = "MutatingAdmissionPolicy=true,DRADeviceTaints=true"
            flags["runtime-config"] = "admissionregistration.k8s.io/v1beta1=true"
        servers.start("kube-apiserver", {**flags, "enable-admission-plugins": ",".join(plugins)})
        # The API server signs its own certificate, and writes it before the key.
        servers.wait_until(certificate.with_suffix(".key").exists, "the API server's certificate")
        with closing(Api(api_port, token, certificate)) as api:
            servers.wait_until(api.is_ready, "the API server")
            kubeconfig = _write_kubeconfig(folder, api_port, token, certificate)
            _start_clients(servers, kubeconfig, controllers)
            _await_clients(servers, api)
            yield ControlPlane(api, kubeconfig)


def is_at_least_1_34() -> bool:
    """Whether the API server has mutating policies as v1beta1, and ResourceClaims as v1."""
    version = subprocess.check_output([program("kube-apiserver"), "--version"], text=True)
    return int(re.search(r"v1\.([0-9]+)", version)[1]) >= 34


def _free_ports(count: int) -> list[int]:
    with ExitStack() as held:  # all at once, so that they differ
        listeners = [held.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


def _etcd_flags(folder: Path, port: int, peer_port: int) -> dict[str, object]:
    url, peer_url = f"http://{LOOPBACK}:{port}", f"http://{LOOPBACK}:{peer_port}"
    return {
        "data-dir": folder / "etcd",
        "listen-client-urls": url,
        "advertise-client-urls": url,
        "listen-peer-urls": peer_url,
        "initial-advertise-peer-urls": peer_url,
        "initial-cluster": f"default={peer_url}",
        "unsafe-no-fsync": "true",
    }


def _api_server_flags(folder: Path, etcd_port: int, port: int, token: str) -> dict[str, object]:
    tokens, key = folder / "tokens.csv", folder / "service-accounts.pem"
    tokens.write_text(f"{token},conformance,conformance,system:masters\n")
    key.write_bytes(subprocess.check_output([program("node"), "--eval", _PRINT_PRIVATE_KEY]))
    return {
        "etcd-servers": f"http://{LOOPBACK}:{etcd_port}",
        "bind-address": LOOPBACK,
        "advertise-address": LOOPBACK,
        "secure-port": port,
        "endpoint-reconciler-type": "none",
        "cert-dir": folder,
        "token-auth-file": tokens,
        "authorization-mode": "AlwaysAllow",
        "service-account-key-file": key,
        "service-account-signing-key-file": key,
        "service-account-issuer": f"https://{LOOPBACK}:{port}",
        "service-cluster-ip-range": "10.0.0.0/24",
        # Nothing here makes service accounts, or lifts the not-ready taint from a new node.
        "disable-admission-plugins": "ServiceAccount,TaintNodesByCondition",
    }


def _write_kubeconfig(folder: Path, port: int, token: str, certificate: Path) -> Path:
    cluster = {"server": f"https://{LOOPBACK}:{port}", "certificate-authority": str(certificate)}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "local", "cluster": cluster}],
        "users": [{"name": "local", "user": {"token": token}}],
        "contexts": [{"name": "local", "context": {"cluster": "local", "user": "local"}}],
        "current-context": "local",
    }
    path = folder / "kubeconfig"
    path.write_text(json.dumps(config))
    return path


def _start_clients(servers: Servers, kubeconfig: Path, controllers: Sequence[str]) -> None:
    flags = {
        "kubeconfig": kubeconfig,
        "secure-port": 0,
        "leader-elect": "false",
        "kube-api-qps": 2000,
        "kube-api-burst": 4000,
    }
    servers.start("kube-scheduler", flags)
    # Not the node-lifecycle controller: it would taint every node, as none has a kubelet.
    names = ["taint-eviction-controller", "daemonset-controller", *controllers]
    servers.start("kube-controller-manager", {**flags, "controllers": ",".join(names)})


def _await_clients(servers: Servers, api: Api) -> None:
    """They serve no port, so they prove themselves: one binds a pod, and the other evicts it."""
    with open_sandbox(api) as sandbox:
        node = add_probe_node(sandbox)
        servers.wait_until(
            lambda: probe_is_evicted(sandbox, node), "the scheduler and the controller manager"
        )
