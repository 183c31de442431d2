"""Full disks, damaged caches, forks, containers and absent extras."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pandas as pd
import pytest

from bayesieve import SieveError, compress, load, read_table
from bayesieve.compression.packing import range_coding
from bayesieve.io.limits import control_group_limits
from bayesieve.io.writing import together, write_atomically

FORMATS = Path(__file__).parent / "formats"


def python(code, *options, **variables):
    command = [sys.executable, *options, "-c", textwrap.dedent(code)]
    return subprocess.run(command, capture_output=True, env=os.environ | variables, timeout=300)


@pytest.mark.parametrize("stage", ["writing", "renaming"])
def test_files_are_replaced_all_or_none(tmp_path, monkeypatch, stage):
    (tmp_path / "a").write_bytes(b"old")
    rename = Path.replace

    def locked(source, target):
        if target.name == "c":
            raise PermissionError(13, "In use")
        return rename(source, target)

    def write():
        with together():
            for name in ("a", "b", "c" if stage == "renaming" else "absent/c"):
                write_atomically(tmp_path / name, b"new")

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(SieveError, match="c cannot be written"):
        write()
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a": b"old"}


@pytest.mark.parametrize(("rows", "options"), [(500, ["-u"]), (500, []), (3, [])])
def test_output_that_is_cut_short_is_a_failure(tmp_path, rows, options):
    pytest.importorskip("resource")
    done = python(
        f"""
        import os, resource, sys
        from bayesieve.cli import main
        os.dup2(os.open({str(tmp_path / "out")!r}, os.O_WRONLY | os.O_CREAT), 1)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        sys.argv[1:] = ["simulate", "null", "--rows", "{rows}"]
        sys.exit(main())
        """,
        "-B",
        *options,
    )
    assert (done.returncode, done.stderr.splitlines()[-1][:6]) == (1, b"error:")


def test_csv_is_utf8_whatever_the_terminal(tmp_path):
    (tmp_path / "new.csv").write_text("a,b,c,体重\n1,2,3,重\n", encoding="utf-8")
    arguments = ["predict", str(FORMATS / "1-no-plots.sieve"), str(tmp_path / "new.csv"), "--carry", "4"]
    done = python(f"from bayesieve.cli import main; main({arguments})", PYTHONIOENCODING="cp1252")
    assert [line.split(",")[0] for line in done.stdout.decode().splitlines()] == ["体重", "重"]


def test_a_damaged_compilation_cache_heals(tmp_path):
    code = """
        from bayesieve.cli.cache import prepare_jax
        prepare_jax()
        import jax
        print(jax.jit(lambda x: x + 1)(1))
    """
    python(code, JAX_COMPILATION_CACHE_DIR=str(tmp_path))
    (entry,) = tmp_path.iterdir()
    os.truncate(entry, 100)
    done = python(code, JAX_COMPILATION_CACHE_DIR=str(tmp_path))
    assert (done.stdout.strip(), done.stderr) == (b"2", b"")
    assert entry.stat().st_size > 100


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fit_in_a_forked_child_fails_clearly():
    done = python("""
        import multiprocessing, jax, numpy as np, bayesieve
        jax.numpy.ones(1)
        x = np.random.default_rng(0).normal(size=(50, 3))
        with multiprocessing.get_context("fork").Pool(1) as pool:
            pool.apply(bayesieve.SieveRegressor().fit, (x, x[:, 0]))
    """)
    assert b"SieveError: This process was forked after JAX had started" in done.stderr


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": "1000"}, [1000]),
        ("0::/", {"memory.max": "2000\n"}, [2000]),
        ("4:memory:/docker/x\n3:cpu:/", {"memory/memory.limit_in_bytes": "3000"}, [3000]),
        ("0::/", {}, []),
    ],
)
def test_a_container_limits_the_memory(tmp_path, groups, files, expected):
    texts = {"proc/self/cgroup": groups} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert control_group_limits(tmp_path) == expected


def test_an_absent_extra_is_named(tmp_path, monkeypatch):
    pd.DataFrame({"a": [1.0]}).to_stata(tmp_path / "t")
    for module in ("pyreadstat", "constriction"):
        monkeypatch.setitem(sys.modules, module, None)
    range_coding.cache_clear()
    with pytest.raises(SieveError, match=r"Stata files needs the extra.*\[formats\]"):
        read_table(tmp_path / "t")
    for call in (lambda: compress([[1]], [1]), lambda: load(next(FORMATS.glob("1-compressed*.sieve")))):
        with pytest.raises(SieveError, match=r"\[compress\]"):
            call()
    done = python(
        "import sys; sys.modules['constriction'] = None; import bayesieve.fitting.steps, bayesieve.report"
    )
    assert done.returncode == 0
