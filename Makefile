# Everything is installed into the checkout: .venv, node_modules and .tools.
PYTHON ?= python3
KUBERNETES ?= 1.34
SEED ?= 1

export PATH := $(CURDIR)/.venv/bin:$(CURDIR)/node_modules/.bin:$(CURDIR)/.tools/helm/bin:$(CURDIR)/.tools/actionlint/bin:$(PATH)

VENV := .venv/.installed
NODE := node_modules/.installed
CONTROL_PLANE := .tools/kubernetes-$(KUBERNETES)
CONDA_CREATE := micromamba create --quiet --yes --override-channels --channel conda-forge --prefix

# These start other tools, and pre-commit needs a package index.
INTEGRATION := tests/cli/test_app.py tests/cli/test_uv_project.py tests/ci tests/test_types.py tests/test_examples.py
PYTEST := .venv/bin/pytest -n auto --dist loadgroup

.PHONY: synth docs test integration bytecode lint helm actionlint conformance installs bench

synth: $(VENV) $(NODE)
	node_modules/.bin/cdk8s synth --no-check-upgrade

docs: $(VENV)
	.venv/bin/python scripts/write_api.py

test: bytecode $(NODE)
	$(PYTEST) $(addprefix --ignore=,$(INTEGRATION)) $(PYTEST_FLAGS)

integration: bytecode $(NODE)
	$(PYTEST) $(INTEGRATION) $(PYTEST_FLAGS)

# As an installed package has. Under PYTHONDONTWRITEBYTECODE, each process would compile it anew.
bytecode: $(VENV)
	.venv/bin/python -m compileall -q src

lint: $(VENV) $(NODE)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy --strict src
	.venv/bin/lint-imports
	node_modules/.bin/tsc --allowJs --checkJs --noEmit --strict --skipLibCheck \
		--target es2022 --module node16 src/cdk8s_tolerations/_cdk8s/bridge.js

helm: .tools/helm/bin/helm

actionlint: .tools/actionlint/bin/actionlint

conformance: bytecode helm $(CONTROL_PLANE)/bin/kube-apiserver
	PATH="$(CURDIR)/$(CONTROL_PLANE)/bin:$$PATH" SEED=$(SEED) .venv/bin/pytest conformance $(PYTEST_FLAGS)

installs: $(VENV)
	bash .ci/installs

bench: bytecode
	.venv/bin/python bench/run.py $(BENCH_FLAGS)

$(VENV): pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable '.[test,lint]'
	touch $@

$(NODE): package.json
	npm install --no-package-lock --no-audit --no-fund --loglevel=error
	touch $@

.tools/helm/bin/helm:
	$(CONDA_CREATE) $(CURDIR)/.tools/helm kubernetes-helm

.tools/actionlint/bin/actionlint:
	$(CONDA_CREATE) $(CURDIR)/.tools/actionlint actionlint shellcheck

$(CONTROL_PLANE)/bin/kube-apiserver:
	$(CONDA_CREATE) $(CURDIR)/$(CONTROL_PLANE) etcd \
		kubernetes-server=$(KUBERNETES) kubernetes-client=$(KUBERNETES)
