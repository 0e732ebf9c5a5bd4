PYTHON ?= python3
BIN := .venv/bin
OFFICIAL_BIN := .venv-official/bin
LOWEST_BIN := .venv-lowest/bin

.PHONY: demo demo-ja test test-lowest test-official test-clusters

demo: .venv/has-core
	$(BIN)/classla-web build examples/crawl.xml --lang bg -o demo-corpus --overwrite
	@echo
	@gzip -dc demo-corpus/sketch/00000.vert.gz | sed -n '1p;/<p id="web_bg.1.2"/,+13p'
	@echo
	@echo "Sketch Engine files: demo-corpus/sketch/   CWB files: demo-corpus/cwb/   JSONL: demo-corpus/jsonl/"
	@echo "What was left out, and why: demo-corpus/rejected/   Overview: demo-corpus/report.html"
	@echo "To search it in your browser: $(BIN)/classla-web serve demo-corpus"

# The examples are tiny, so the thresholds are lowered.
demo-ja: .venv/has-ja
	$(BIN)/classla-web ja mobile examples/ja/mobile -o demo-ja-mobile --min-count 1 --min-vocabulary-count 1 --overwrite
	@echo
	@tar -xOf demo-ja-mobile/baidu_mobile_corpus_3gm.tar.bz2 3gm-d.txt | grep '<EMOJI_983>'
	@echo
	$(BIN)/classla-web ja timed examples/ja/timed -o demo-ja-timed --min-count 1 --min-vocabulary-count 1 --overwrite
	$(BIN)/classla-web ja trend demo-ja-timed 雪 桜 雨 -o demo-ja-timed/trend.png > demo-ja-timed/trend.tsv
	@echo
	@echo "Counts: demo-ja-mobile/ and demo-ja-timed/   Plot: demo-ja-timed/trend.png   Its numbers: demo-ja-timed/trend.tsv"

test: .venv/has-dev,ja
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest --ignore tests/official --ignore tests/train --ignore tests/clusters

# The tests that lean most on libraries, with the oldest release of each that pyproject.toml allows.
test-lowest: .venv-lowest/has-lowest
	$(LOWEST_BIN)/pytest -p no:cacheprovider tests/test_ngram*.py tests/test_read_*.py tests/test_export*.py \
		tests/test_api.py tests/test_build.py tests/test_format_1.py tests/test_japanese_corpora.py \
		tests/test_search.py tests/test_sketches.py tests/test_keywords.py

# In an environment of its own, so that the other tests show that nothing else needs torch.
test-official: .venv-official/has-official
	$(OFFICIAL_BIN)/pytest tests/official tests/train

# Needs Slurm and root: see docs/scale.md.
test-clusters: .venv/has-dev,ray,slurm
	scripts/with_local_slurm.sh $(BIN)/pytest tests/clusters

.venv .venv-lowest .venv-official:
	$(PYTHON) -m venv $@

.venv/has-core: pyproject.toml | .venv
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/has-%: pyproject.toml | .venv
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@

.venv-lowest/has-lowest: pyproject.toml | .venv-lowest
	$(LOWEST_BIN)/pip install --quiet uv
	$(LOWEST_BIN)/uv pip install --quiet --python $(LOWEST_BIN)/python --upgrade --resolution lowest-direct --editable ".[ja]"
	$(LOWEST_BIN)/uv pip install --quiet --python $(LOWEST_BIN)/python hypothesis openpyxl 'pandas<2.3' pytest
	@touch $@

.venv-official/has-official: pyproject.toml | .venv-official
	$(OFFICIAL_BIN)/pip install --quiet --editable ".[official,stanza,train,bench,ja,dev]" torch==2.13.0
	$(OFFICIAL_BIN)/pip install --quiet --no-deps classla==2.2.3
	@touch $@
