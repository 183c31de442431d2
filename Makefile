PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test format calibrate benchmarks check-install check-oldest

# Installs the pinned development versions, and the package in editable form.
.venv/ready: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements-dev.txt -e .
	touch $@

demo: .venv/ready
	$(BIN)/python -c "from sklearn.datasets import load_diabetes as load; \
	print(load(as_frame=True, scaled=False).frame.to_csv(index=False), end='')" \
	| $(BIN)/bayesieve select - --target target

test: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist loadfile

format: .venv/ready
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# The error rate on every scenario; a stopped run resumes. SCENARIOS="null mixed" and SEED=1 choose others.
calibrate: .venv/ready
	$(BIN)/python benchmarks/calibrate.py $(SCENARIOS) $(if $(SEED),--seed $(SEED))

# The peers get an environment of their own. TABLES="speed rules" measures only those tables.
.venv-peers/ready: pyproject.toml benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet -r benchmarks/requirements.txt -e .
	touch $@

benchmarks: .venv-peers/ready
	.venv-peers/bin/python benchmarks/run.py $(TABLES)

# The tests, with the lowest declared versions. lifelines and anndata are there because they need pandas 2.
check-oldest: .venv/ready
	set -e; work=$$(mktemp -d); trap 'rm -rf $$work' EXIT; \
	$(BIN)/python -m venv $$work; $$work/bin/pip install --quiet uv; \
	$$work/bin/uv pip compile --quiet --python $$work --resolution lowest-direct --only-binary :all: \
		--extra dask --extra formats --extra onnx --output-file $$work/oldest.txt pyproject.toml; \
	$$work/bin/uv pip install --quiet --python $$work -r $$work/oldest.txt -e . onnxruntime==1.20.0 \
		lifelines anndata hypothesis openpyxl playwright polars pytest pytest-xdist xlwt; \
	$$work/bin/pytest --numprocesses 2 --dist loadfile

# Installs from a built wheel and from the git repository, and runs each outside the checkout.
check-install: .venv/ready
	set -e; work=$$(mktemp -d); trap 'rm -rf $$work' EXIT; \
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir $$work .; \
	cd $$work; $(CURDIR)/$(BIN)/python -m venv env; \
	for source in $$work/*.whl git+file://$(CURDIR); do \
		env/bin/pip install --quiet $$source; \
		env/bin/bayesieve simulate friedman | env/bin/bayesieve select - --target y; \
		env/bin/pip uninstall --quiet --yes bayesieve; \
	done
