"""Wraps `bridge.js` as the smallest package that jsii will load, so that no compiler is needed."""

import gzip
import io
import json
import tarfile
from importlib import resources
from pathlib import Path
from tempfile import TemporaryDirectory

import cdk8s  # noqa: F401 - loaded first, so that the bridge's require() finds the app's own copy
import jsii

NAME = "cdk8s-tolerations-bridge"
CLASS = f"{NAME}.Bridge"

_VERSION = "0.0.0"  # jsii caches a package by its hash, not by its version
_ANY = {"primitive": "any"}
_MANIFEST = {
    "schema": "jsii/0.10.0",
    "name": NAME,
    "version": _VERSION,
    "jsiiVersion": "1.0.0",  # below 1.19 the kernel tags the class by itself
    "targets": {"js": {"npm": NAME}},
    "types": {
        CLASS: {
            "assembly": NAME,
            "fqn": CLASS,
            "kind": "class",
            "name": "Bridge",
            "initializer": {},
            "methods": [
                {
                    "name": method,
                    "parameters": [{"name": "argument", "type": _ANY}],
                    "returns": {"type": _ANY},
                }
                for method in ("read", "handle", "readQuery", "preview", "decide", "failing")
            ],
        }
    },
    # Only JSII_VALIDATE_ASSEMBLIES=1 asks for the rest.
    "author": {"name": "cdk8s-tolerations", "roles": ["author"]},
    "description": "Carries documents between cdk8s and cdk8s-tolerations.",
    "fingerprint": "none",
    "homepage": "none",
    "license": "Apache-2.0",
    "repository": {"type": "git", "url": "none"},
}


def load() -> None:
    files = {
        "package.json": json.dumps({"name": NAME, "version": _VERSION}).encode(),
        ".jsii": json.dumps(_MANIFEST).encode(),
        "index.js": resources.files(__package__).joinpath("bridge.js").read_bytes(),
    }
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    with TemporaryDirectory() as folder:
        path = Path(folder, "bridge.tgz")
        path.write_bytes(gzip.compress(archive.getvalue(), mtime=0))  # the same bytes every run
        jsii.load(NAME, _VERSION, str(path))
