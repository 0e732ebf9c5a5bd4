"""Every script runs at a tiny size. They are tested here because this environment has every extra."""

import os
import re
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file
from tiny_data import write_data
from tokenizers import Tokenizer

ROOT = Path(__file__).parents[2]
TINY = "{data} {work} --quick --scale 0.002 --only"
GPU = "benchmark_gpu.py {data} {work}"
ON_CPU = "--device cpu --jobs 1 --texts 2"

# Commands, which run in order in one work folder, and a pattern for what they print.
RUNS = {
    f"benchmark.py {TINY} compact": r"\| build `ginco-sl` \| \d+ tokens",
    f"benchmark.py {TINY} japanese": r"ja timed, \d+ morphemes: (\d+) of the peer's \1 files equal",
    f"benchmark.py {TINY} ngrams": "5 of 5 files equal",
    f"benchmark.py {TINY} official --official-python {{python}} --stand-ins {{models}}": "The ratio is",
    f"benchmark.py {TINY} pipeline": r"\| `hr` `set-test` \| 100\.0",
    f"benchmark.py {TINY} reading": r"HTML to clean text \| 1 pages",
    f"benchmark.py {TINY} scale": "times one worker(?s:.*)30 of 30 copies found",  # and two stress scripts
    f"benchmark.py {TINY} search; benchmark_serve.py {{work}}/parsed-hr --users 2 --seconds 1 --pauses 0": (
        r"kB beside the index(?s:.*)2 users, no pause [^|]*\| \d+ \| 0 \|"
    ),
    f"benchmark.py {TINY} stored": "take down one domain",
    f"{GPU} inputs; {GPU} prepare {ON_CPU}; {GPU} verify {ON_CPU}": "exit code 0",
    f"{GPU} inputs; {GPU} classify {ON_CPU} --parts genre_model; {GPU} annotate {ON_CPU}": "texts/s(?s:.*)tokens/s",
    f"{GPU} inputs; {GPU} build {ON_CPU}; {GPU} scaling {ON_CPU}": "start-up, --jobs 1",
    f"{GPU} inputs; {GPU} profile {ON_CPU} --batch-characters 300": "kernels of annotation",
    "compare_tokenisers.py bg examples/crawl.xml": r"\d+ paragraphs: 0 differ",
    "evaluate_classifier.py {data}/genre hplt-sl.dev": r"`hplt-sl.dev` \| topic \| 9 ",
    "evaluate_cleaning.py {data}": "Found 1 of 1 copies",
    "evaluate_encodings.py {data} --every 100": "right label, 18 pages",
    "evaluate_encodings.py {data} --every 100 --libraries": "right label 100.0%",
    "evaluate_extraction.py {data}/harvest {data}/trafilatura --no-peers": "classla-web: 3 of 3 posts",
    "evaluate_filters.py {data}": r"\| Suitable \| 1 \| 1 \|",
    "evaluate_taggers.py {data}": r"sr `set-test` in Cyrillic \| \d+",
    "stress_faults.py examples/crawl.xml bg --kills 1 --interrupts 0 --no-full-disk": "the same bytes",
}
# Commands that print nothing to check, and a file that they write, in the package or in the work folder.
WRITERS = {
    "generate_emoji_table.py {data}/japanese/emoji LICENSES/Unicode-DFS-2015.txt": "classla_web/japanese/emoji.tsv",
    "make_stand_ins.py {data} {work} --lexicon-rows 50 --vector-words 50 --classifiers": "{work}/sl/ner/nonstandard.pt",
    "train_boilerplate.py {data}": "classla_web/store/bundled/boilerplate.npz",
    "train_classifier.py {data}/genre": "classla_web/store/bundled/classifier.npz",
    "train_identifiers.py {data} --steps 2": "classla_web/store/bundled/varieties.npz",
}
RUN_ELSEWHERE = {
    "build_hbs_lexicon.py": "tests/test_hbs_lexicon.py",
    "compare_udpipe.py": "tests/train/test_trained_pack.py",
    "generate_crawl.py": "scripts/benchmarks/harness.py",
    "generate_registries.py": "tests/test_registries.py",
    "stress_cores.py": "scripts/benchmarks/scale.py",
    "stress_duplicates.py": "scripts/benchmarks/scale.py",
}
NEED_REAL_ENGINES = {"compare_engines.py"}  # Manatee and CWB


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    write_data(folder := tmp_path_factory.mktemp("data"))
    return folder


@pytest.fixture(scope="session")
def hub(tmp_path_factory, models):
    """A hub cache with a tiny XLM-RoBERTa, which gives the classifier its word vectors."""
    from classifier_vectors import INPUT_TABLE, REPOSITORY, REVISION

    folder, chance = tmp_path_factory.mktemp("hub"), np.random.default_rng(0)
    (snapshot := folder / f"models--{REPOSITORY.replace('/', '--')}" / "snapshots" / REVISION).mkdir(parents=True)
    size = Tokenizer.from_file(str(shutil.copy(models / "genre" / "tokenizer.json", snapshot))).get_vocab_size()
    save_file({INPUT_TABLE: chance.random((size, 8), np.float32)}, snapshot / "model.safetensors")
    return folder


@pytest.fixture
def folders(tmp_path, data, models, hub):
    (work := tmp_path / "work").mkdir()
    (work / "models").symlink_to(models)
    return {"data": data, "work": work, "models": models, "hub": hub, "python": sys.executable}


def short(commands):
    return re.sub(r" \S*[{/]\S*| --quick.* --only", "", commands.rpartition("; ")[2])[:40]


def printed(commands, project, folders):
    paths = os.pathsep.join(filter(None, [str(project), os.environ.get("PYTHONPATH")]))
    variables = {"PYTHONPATH": paths, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(folders["hub"])}
    output = ""
    for command in commands.split("; "):
        script, *arguments = (word.format(**folders) for word in command.split())
        line = [sys.executable, project / "scripts" / script, *arguments]
        done = subprocess.run(line, cwd=project, env=os.environ | variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        output += done.stdout
    return output


@pytest.mark.parametrize("commands", RUNS, ids=short)
def test_a_script_prints_its_result(folders, commands):
    assert re.search(RUNS[commands], printed(commands, ROOT, folders))


@pytest.mark.parametrize("command", WRITERS, ids=short)
def test_a_script_writes_its_file_into_a_copy_of_the_project(tmp_path, folders, command):
    for name in ("classla_web", "scripts", "LICENSES"):
        shutil.copytree(ROOT / name, tmp_path / name)
    written = tmp_path / WRITERS[command].format(**folders)
    before = written.read_bytes() if written.exists() else b""
    printed(command, tmp_path, folders)
    assert written.read_bytes() not in (before, b"")


def test_no_script_or_benchmark_is_left_out():
    commands = [each.split() for commands in (*RUNS, *WRITERS) for each in commands.split("; ")]
    scripts = {path.name for path in ROOT.glob("scripts/*.py") if "__main__" in path.read_text("utf-8")}
    scripts |= {path.name for path in ROOT.glob("scripts/benchmarks/*.py")} - {"__init__.py", "harness.py"}
    run = {words[0] for words in commands} | {
        f"{b}.py" for words in commands for a, b in pairwise(words) if a == "--only"
    }
    assert scripts - run - NEED_REAL_ENGINES == RUN_ELSEWHERE.keys()
    assert all(name in (ROOT / runner).read_text("utf-8") for name, runner in RUN_ELSEWHERE.items())
