"""A small client for the API server. `http.client` knows no proxies, so it stays on loopback."""

import json
import ssl
import time
from http import HTTPStatus
from http.client import HTTPSConnection
from pathlib import Path

LOOPBACK = "127.0.0.1"

# The server closes a connection after 90 idle seconds: IdleTimeout in its secure_serving.go.
_MAX_IDLE_SECONDS = 60
_STRICT = "fieldValidation=Strict"  # as kubectl asks: an unknown field is an error
_ADMISSION = "/apis/admissionregistration.k8s.io/v1beta1"
_COLLECTIONS = {
    "DaemonSet": "/apis/apps/v1/namespaces/{namespace}/daemonsets",
    "Deployment": "/apis/apps/v1/namespaces/{namespace}/deployments",
    "MutatingAdmissionPolicy": f"{_ADMISSION}/mutatingadmissionpolicies",
    "MutatingAdmissionPolicyBinding": f"{_ADMISSION}/mutatingadmissionpolicybindings",
    "Namespace": "/api/v1/namespaces",
    "Node": "/api/v1/nodes",
    "Pod": "/api/v1/namespaces/{namespace}/pods",
    "ReplicaSet": "/apis/apps/v1/namespaces/{namespace}/replicasets",
    "ResourceClaim": "/apis/resource.k8s.io/v1/namespaces/{namespace}/resourceclaims",
    "RuntimeClass": "/apis/node.k8s.io/v1/runtimeclasses",
}


class ApiError(Exception):
    def __init__(self, status: int, text: str) -> None:
        super().__init__(f"{status}: {text}")
        self.status = status


class Api:
    def __init__(self, port: int, token: str, certificate: Path) -> None:
        context = ssl.create_default_context(cafile=certificate)
        self._connection = HTTPSConnection(LOOPBACK, port, context=context, timeout=60)
        self._token = token
        self._last_request = time.monotonic()

    def close(self) -> None:
        self._connection.close()

    def is_ready(self) -> bool:
        try:
            self._request("GET", "/readyz")
            self._request("GET", "/api/v1/namespaces/default")
        except (OSError, ApiError):
            return False
        return True

    def version(self) -> str:
        version = json.loads(self._request("GET", "/version"))
        return version["gitVersion"]

    def create(self, manifest: dict, namespace: str = "default") -> dict:
        path = _path(manifest["kind"], namespace)
        return json.loads(self._request("POST", f"{path}?{_STRICT}", manifest))

    def dry_run(self, manifest: dict, namespace: str = "default") -> dict:
        """The object as it would be stored."""
        path = _path(manifest["kind"], namespace)
        return json.loads(self._request("POST", f"{path}?{_STRICT}&dryRun=All", manifest))

    def accepts(self, manifest: dict) -> bool:
        """The verdict of a dry run. Any other failure is no verdict, and raises."""
        try:
            self.dry_run(manifest)
        except ApiError as error:
            if error.status in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY):
                return False
            raise
        return True

    def items(self, kind: str, namespace: str = "default") -> list[dict]:
        return json.loads(self._request("GET", _path(kind, namespace)))["items"]

    def patch(self, kind: str, name: str, changes: dict, namespace: str = "default") -> None:
        """The name may end in a subresource, as `web/status` does."""
        self._request("PATCH", f"{_path(kind, namespace)}/{name}", changes)

    def replace(self, manifest: dict, namespace: str = "default") -> dict:
        path = f"{_path(manifest['kind'], namespace)}/{manifest['metadata']['name']}"
        return json.loads(self._request("PUT", f"{path}?{_STRICT}", manifest))

    def delete_all(self, kind: str, namespace: str = "default") -> None:
        # With a grace period, a pod would wait for ever for a kubelet.
        self._request("DELETE", _path(kind, namespace), {"gracePeriodSeconds": 0})

    def _request(self, method: str, path: str, body: object = None) -> str:
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": content_type}
        payload = None if body is None else json.dumps(body).encode()
        if time.monotonic() - self._last_request > _MAX_IDLE_SECONDS:
            self._connection.close()  # the request opens another
        self._last_request = time.monotonic()
        try:
            self._connection.request(method, path, payload, headers)
            response = self._connection.getresponse()
            text = response.read().decode()
        except BaseException:
            self._connection.close()  # or the next request would read the rest of this answer
            raise
        if response.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise ApiError(response.status, text)
        return text


def _path(kind: str, namespace: str = "default") -> str:
    return _COLLECTIONS[kind].format(namespace=namespace)
