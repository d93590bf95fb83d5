"""Runs first in an app's own Python, so that the app imports from its own checkout.

`diff` runs two apps. Where the project is installed, both would otherwise load the same code,
and a real change would read as none. It needs only the standard library.
"""

import json
import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

OWN, OTHER, RECEIPT = map(Path, json.loads(os.environ["CDK8S_TOLERATIONS_CHECKOUTS"]))


def _in_own(place: str) -> str | None:
    """The same place in the app's own checkout, for one in the other. Either may hold the other."""
    path = Path(place).resolve()
    nearest = next((folder for folder in (path, *path.parents) if folder in (OWN, OTHER)), None)
    is_foreign = nearest == OTHER and "site-packages" not in path.parts
    return str(OWN / path.relative_to(OTHER)) if is_foreign else None


def _is_copied_from_a_checkout(name: str) -> bool:
    """As by `pip install .`"""
    from importlib import metadata  # noqa: PLC0415 - it is slow to import, and seldom needed

    projects = metadata.packages_distributions().get(name, ())
    return any(
        "dir_info" in (metadata.distribution(one).read_text("direct_url.json") or "")
        for one in projects
    )


class _OwnCheckout:
    def find_spec(
        self, name: str, path: object = None, _target: object = None
    ) -> ModuleSpec | None:
        if path is not None or name == "cdk8s_tolerations":  # a submodule follows its package
            return None
        specs = (finder.find_spec(name, None) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, specs), None)
        if spec is None:  # the other checkout has no such module
            return PathFinder.find_spec(name, list(filter(None, map(_in_own, sys.path))))
        places = list(
            spec.submodule_search_locations
            or ([spec.origin] if spec.has_location and spec.origin else [])
        )
        folders = [own for place in places if (own := _in_own(str(Path(place).parent)))]
        if any("site-packages" in Path(place).parts for place in places):
            roots = [
                str(root) for root in (OWN, OWN / "src") if (root / name / "__init__.py").is_file()
            ]
            folders = roots if roots and _is_copied_from_a_checkout(name) else []
        if not folders:
            return spec
        if (own_spec := PathFinder.find_spec(name, folders)) is None:
            raise ModuleNotFoundError(f"{name} is in {OTHER}, and not in {OWN}", name=name)
        if own_spec.submodule_search_locations is not None:
            own_spec.submodule_search_locations = list(own_spec.submodule_search_locations)
        return own_spec


sys.meta_path.insert(0, _OwnCheckout())
RECEIPT.touch()

# This file has taken the place of any other of its name, which still has to run.
sys.path[:] = [entry for entry in sys.path if entry != str(Path(__file__).parent)]
if PathFinder.find_spec(__name__):
    del sys.modules[__name__]
    import_module(__name__)
