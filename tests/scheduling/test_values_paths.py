"""`add_pod_path(names=)`: the values of one release, and no other's."""

import pytest
from scheduling_support import App, custom
from support import nest

from cdk8s_tolerations import NodePool, SchedulingWarning

RELEASE = "helm.toolkit.fluxcd.io/HelmRelease"
SYSTEM = NodePool("system", labels={"pool": "system"}, taints=["system:NoSchedule"])


def releases():
    name = "helm.toolkit.fluxcd.io/v2/HelmRelease"
    return App(custom(name, nest("values.replicas", 2), "dns"), custom(name, {}, "ingress"))


def test_each_release_is_edited_at_its_own_path_and_one_without_still_warns():
    app = releases()
    app.of().pin(SYSTEM).add_pod_path(RELEASE, "spec?.values", names=["dns"])
    with pytest.warns(SchedulingWarning, match=r"no pod spec in \[test/ingress\],"):
        dns, ingress = app.synth()
    assert (dns["spec"]["values"], ingress["spec"]) == ({"replicas": 2} | SYSTEM.pod_fields(), {})
    app.of().add_pod_path(RELEASE, "spec?.values.controller", names=["default/in*"])
    assert [each["spec"] for each in app.synth()] == [
        dns["spec"],
        nest("values.controller", SYSTEM.pod_fields()),
    ]


@pytest.mark.parametrize(
    ("names", "message"),
    [(["dns", "dsn"], 'is named "dsn"'), (["*"], 'named "ingress" has "spec.values"')],
)
def test_a_name_that_gets_no_path_warns(names, message):
    app = releases()
    app.of().add_pod_path(RELEASE, "spec.values", names=names)
    with pytest.warns(SchedulingWarning, match=message):
        app.synth()
