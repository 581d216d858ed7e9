PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-lowest lint lock bench real-model accuracy simulations examples reference

demo: .venv/installed
	$(BIN)/rejudge rank examples/rankings/rankings.csv --truth examples/rankings/truth.csv \
		--out demo/rankings --report demo/rankings.html
	@echo
	$(BIN)/rejudge code examples/codings/codings.csv --truth examples/codings/truth.csv \
		--judges examples/codings/judges.csv --out demo/codings --report demo/codings.html
	@echo
	$(BIN)/rejudge rate examples/ratings/ratings.csv --out demo/ratings --report demo/ratings.html
	@echo
	@echo "Open the three reports in demo/ in a browser."

test: .venv/installed-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

# A short run of every command, with each dependency at the lowest version that pyproject.toml allows.
test-lowest: $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install --quiet --python .venv/lowest --resolution lowest-direct \
		'.[ask,collect]' 'pytest>=8.2' 'httpx>=0.27'
	.venv/lowest/bin/pytest -q tests/project/test_every_command.py

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra dev pyproject.toml --output-file requirements-dev.txt

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-bench
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/sampler_speed.py
	$(BIN)/python benchmarks/growth.py
	$(BIN)/python benchmarks/reading.py
	$(BIN)/python benchmarks/code_pages.py
	$(BIN)/python benchmarks/rating_speed.py
	$(BIN)/python benchmarks/collect_load.py
	$(BIN)/python benchmarks/ask_load.py
	$(BIN)/python benchmarks/cluster_traffic.py
	# arena-rank pins its own NumPy, so this race has an environment to itself.
	$(BIN)/uv run --no-project --isolated --with . --with arena-rank --with evalica \
		python benchmarks/leaderboard_speed.py

# Needs llama.cpp's llama-server on the path, and downloads a small model.
real-model: .venv/installed-dev
	$(BIN)/uv pip install --quiet --python .venv gguf huggingface_hub
	$(BIN)/python benchmarks/ask_llama.py

accuracy: .venv/installed-bench
	$(BIN)/python benchmarks/ranking_accuracy.py
	$(BIN)/python benchmarks/coding_accuracy.py
	$(BIN)/python benchmarks/ranking_intervals.py
	$(BIN)/python benchmarks/ranking_learning.py
	$(BIN)/python benchmarks/rating_accuracy.py
	$(BIN)/python benchmarks/corrected_estimates.py
	$(BIN)/python benchmarks/verified_samples.py
	$(BIN)/python benchmarks/forecasts.py
	$(BIN)/python benchmarks/next_judgment.py

simulations: .venv/installed-bench
	$(BIN)/python benchmarks/ranking_simulation.py
	$(BIN)/python benchmarks/sampler_accuracy.py
	$(BIN)/python benchmarks/leaderboard_coverage.py
	$(BIN)/python benchmarks/agreement_coverage.py
	$(BIN)/python benchmarks/judge_rate_coverage.py
	$(BIN)/python benchmarks/ranking_dependence.py
	$(BIN)/python benchmarks/leaderboard_simulated.py
	$(BIN)/python benchmarks/rating_intervals.py
	$(BIN)/python benchmarks/design_power.py

examples: .venv/installed
	$(BIN)/python examples/regenerate.py
	$(BIN)/python examples/guides/regenerate.py

reference: .venv/installed
	$(BIN)/python docs/make_reference.py

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "rejudge needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(BIN)/uv: | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv

.venv/installed-%: pyproject.toml requirements-dev.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python .venv --constraint requirements-dev.txt --editable '.[$*]'
	@touch $@ .venv/installed
