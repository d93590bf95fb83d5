"""Two teams' charts share the presets of `company_presets.py`."""

import cdk8s
import cdk8s_plus_34 as kplus
from company_presets import BATCH, TRAINING

from cdk8s_tolerations import Scheduling

app = cdk8s.App()

billing = cdk8s.Chart(app, "billing", disable_resource_name_hashes=True)
kplus.Job(billing, "invoices", containers=[kplus.ContainerProps(image="example.com/invoices:5")])
Scheduling.of(billing).pin(BATCH)

search = cdk8s.Chart(app, "search", disable_resource_name_hashes=True)
kplus.Job(search, "ranker", containers=[kplus.ContainerProps(image="example.com/ranker:2")])
Scheduling.of(search).pin(TRAINING)

app.synth()
