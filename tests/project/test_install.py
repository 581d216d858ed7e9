"""The package as users get it: from a wheel or a git URL, away from the checkout, read-only."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]


def install(requirement, folder):
    subprocess.run(
        [*PIP, "install", *OFFLINE, "--no-compile", "--target", folder, requirement], check=True
    )
    return folder


def rejudge_from(site, *arguments, **variables):
    environment = {**os.environ, "PYTHONPATH": str(site), **variables}
    command = [sys.executable, site / "bin/rejudge", *arguments]
    done = subprocess.run(command, cwd=site.parent, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def files_under(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in files if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_and_writes_a_report(wheel, tmp_path):
    site = install(wheel, tmp_path / "site")
    assert files_under(site / "rejudge") == files_under(ROOT / "src/rejudge")
    rejudge_from(site, "design", "--documents", "24", "--judges", "6", "--report", "design.html")
    assert "<svg" in (tmp_path / "design.html").read_text(encoding="utf-8")


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_it_installs_from_a_git_url(tmp_path):
    site = install(f"git+{ROOT.as_uri()}", tmp_path / "site")
    assert (site / "rejudge/_report/templates/report.html").exists()
    assert rejudge_from(site, "--version").stdout.startswith("rejudge ")


def test_it_compiles_with_nowhere_to_keep_the_result(wheel, tmp_path):
    site = install(wheel, tmp_path / "site")
    # Permissions do not stop root, but a file that stands in a folder's place stops everyone.
    for package in site.rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    nowhere = str(site / "rejudge/__init__.py")
    (tmp_path / "pairs.csv").write_text("judge,winner,loser\nA,x,y\nB,x,y\nC,y,x\n")
    done = rejudge_from(
        site,
        *("rank", "pairs.csv", "--method", "borda"),
        **dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], nowhere),
    )
    assert "Compiling" in done.stderr
    assert "x" in done.stdout
    assert not list(tmp_path.rglob("*.nbi"))
