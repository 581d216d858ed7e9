"""No run destroys a user's file, or leaves a mix of two runs."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest
from command_line import run

import rejudge
from rejudge._io.write.files import write_outputs
from rejudge._io.write.outputs import report_output, results_output, sealed_html, table_output
from rejudge._io.write.seals import checksum

FRAME = pl.DataFrame({"item": ["tea", "milk"], "rank": [1, 2]})
OTHER = FRAME.reverse()
FORMATS = ["csv", "tsv", "json", "jsonl", "parquet", "xlsx"]


def record(names, command="rank"):
    facts = {"format": 1, "version": "1", "command": command, "settings": {"seed": 0}}
    return facts | {"tables": list(names)}


def save(out, *names, frame=FRAME, command="rank", overwrite=False, inputs=()):
    output = results_output(out, dict.fromkeys(names, frame), record(names, command))
    return write_outputs([output], inputs=inputs, overwrite=overwrite)


def write(output, overwrite=False):
    return write_outputs([output], inputs=(), overwrite=overwrite)


def contents(folder):
    return {
        str(path.relative_to(folder)): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


def refused(folder, action, match):
    before = contents(folder)
    with pytest.raises(rejudge.InputError, match=match):
        action()
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["judges.csv", "run.json"])
def test_a_users_file_is_replaced_only_on_request(tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    refused(tmp_path, lambda: save(tmp_path, "a", "judges"), f"{name} is not known.*--overwrite")
    save(tmp_path, "a", "judges", overwrite=True)
    assert set(contents(tmp_path)) == {"a.csv", "judges.csv", "run.json"}


@pytest.mark.parametrize("name", ["kept.csv", "dropped.csv", "draws.parquet", "run.json"])
def test_an_edited_file_stops_a_rerun(tmp_path, name):
    save(tmp_path, "kept", "dropped", "draws")
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes() + b" ")
    refused(tmp_path, lambda: save(tmp_path, "kept"), f"{name} has changed")
    save(tmp_path, "kept", overwrite=True)
    assert set(contents(tmp_path)) == {"kept.csv", "run.json"}


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_folder_holds_one_run_and_the_users_own_files(tmp_path, overwrite):
    save(tmp_path / "a", "merged", "judges", command="code")
    (tmp_path / "a/merged.parquet").write_text("mine")
    out = shutil.copytree(tmp_path / "a", tmp_path / "b", copy_function=shutil.copy)
    save(out, "consensus", "judges", overwrite=overwrite)
    assert set(contents(out)) == {"consensus.csv", "judges.csv", "run.json", "merged.parquet"}


def test_data_for_later_commands_is_not_swept_away(tmp_path):
    save(tmp_path, "assignments", "roster", command="design")
    save(tmp_path, "assignments", "roster", command="design", frame=OTHER)
    refused(tmp_path, lambda: save(tmp_path, "merged"), "data that rejudge design made")
    save(tmp_path, "merged", overwrite=True, inputs=[tmp_path / "roster.csv"])
    assert set(contents(tmp_path)) == {"merged.csv", "roster.csv", "run.json"}


def test_a_record_cannot_name_a_file_elsewhere(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "mine.csv").write_text("mine")
    (tmp_path / "out/run.json").write_text(json.dumps(record(["../mine"])))
    save(tmp_path / "out", "a", overwrite=True)
    assert (tmp_path / "mine.csv").exists()


def test_a_folder_without_checksums_is_kept_aside_unless_it_was_edited(tmp_path):
    for name in ("a.csv", "b.csv", "b.parquet"):
        (tmp_path / name).write_text(name)
    (tmp_path / "run.json").write_text(json.dumps(record("ab")))
    written = (tmp_path / "run.json").stat().st_mtime
    os.utime(tmp_path / "b.csv", (written + 5, written + 5))
    refused(tmp_path, lambda: save(tmp_path, "a"), r"b\.csv has changed")
    os.utime(tmp_path / "b.csv", (written - 1, written - 1))
    assert "Kept 3 files" in save(tmp_path, "a")[0]
    assert save(tmp_path, "a") == ()
    assert set(contents(tmp_path / "rejudge-previous")) == {"a.csv", "b.csv", "run.json"}
    assert (tmp_path / "rejudge-previous/a.csv").read_text() == "a.csv"
    assert (tmp_path / "b.parquet").exists()
    assert not (tmp_path / "b.csv").exists()


def test_a_workbook_and_a_report_without_seals_are_kept_aside(tmp_path):
    book, page = tmp_path / "out.xlsx", tmp_path / "report.html"
    save(book, "a")
    with zipfile.ZipFile(book, "a") as archive:
        archive.comment = b""
    page.write_bytes("<title>A · rejudge</title></footer>\n</body>\n</html>".encode())
    before = contents(tmp_path)
    outputs = [results_output(book, {"a": OTHER}, record("a")), report_output(page, "new")]
    write_outputs(outputs, inputs=(), overwrite=False)
    assert contents(tmp_path / "rejudge-previous") == before


def test_a_workbooks_draws_go_with_it(tmp_path):
    book, draws = tmp_path / "out.xlsx", tmp_path / "out.draws.parquet"
    save(book, "a", "draws")
    assert pl.read_parquet(draws).equals(FRAME)
    save(book, "a", frame=OTHER)
    assert not draws.exists()
    OTHER.write_parquet(draws)
    refused(tmp_path, lambda: save(book, "a", "draws"), "draws.parquet is not known")
    save(book, "a")
    assert draws.exists()
    FRAME.write_excel(book)
    refused(tmp_path, lambda: save(book, "a"), "out.xlsx is not known")


@pytest.mark.parametrize("ending", [*FORMATS, "html"])
def test_a_lone_file_is_replaced_until_it_is_edited(tmp_path, ending):
    path = tmp_path / f"tidy.{ending}"
    first, second = (
        report_output(path, sealed_html(str(one))) if ending == "html" else table_output(one, path)
        for one in (FRAME, OTHER)
    )
    path.write_text("mine")
    refused(tmp_path, lambda: write(first), "is not known")
    write(first, overwrite=True)
    write(second)
    path.write_bytes(b"note" + path.read_bytes())
    refused(tmp_path, lambda: write(first), "has changed")


def test_a_table_without_a_checksum_may_be_written_again_as_it_is(tmp_path):
    FRAME.write_csv(tmp_path / "tidy.csv")
    refused(tmp_path, lambda: write(table_output(OTHER, tmp_path / "tidy.csv")), "is not known")
    assert write(table_output(FRAME, tmp_path / "tidy.csv")) == ()


def test_runs_at_once_leave_one_whole_run(tmp_path):
    def one(number):
        frame = FRAME.with_columns(run=number)
        save(tmp_path, "shared", *(f"t{number}-{n}" for n in range(5)), frame=frame)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(one, range(18)))
    listed = json.loads((tmp_path / "run.json").read_text())["files"]
    assert listed == {p.name: checksum(p) for p in tmp_path.iterdir() if p.name != "run.json"}


@pytest.mark.parametrize("look", range(3))
def test_a_file_that_another_run_is_swapping_stops_nothing(tmp_path, monkeypatch, look):
    source, out = tmp_path / "source.csv", tmp_path / "out"
    source.write_text("mine")
    save(out, "shared")
    stat, looks = os.stat, iter(range(100))

    def swapped(path, **options):
        if path == out / "shared.csv" and next(looks) == look:
            raise FileNotFoundError(2, "No such file or directory")
        return stat(path, **options)

    monkeypatch.setattr(os, "stat", swapped)
    save(out, "shared", frame=OTHER, inputs=[source])
    assert pl.read_csv(out / "shared.csv").equals(OTHER)


@pytest.mark.parametrize("failing", range(7))
def test_a_failed_move_is_undone(tmp_path, monkeypatch, failing):
    save(tmp_path, "a", "b")
    replace, calls = Path.replace, iter(range(100))

    def flaky(source, target):
        if next(calls) == failing:
            raise PermissionError(13, "Permission denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", flaky)
    refused(tmp_path, lambda: save(tmp_path, "a", "c", "d", frame=OTHER), "Permission denied")


@pytest.mark.parametrize("ending", [*FORMATS, "folder"])
def test_no_room_gives_a_message_and_leaves_nothing(tmp_path, ending):
    resource = pytest.importorskip("resource")
    path = tmp_path / "new" / f"tidy.{ending}"
    before = resource.getrlimit(resource.RLIMIT_FSIZE)

    def cramped():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8, before[1]))
        try:
            save(path, "a") if ending == "folder" else write(table_output(FRAME, path))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    refused(tmp_path, cramped, "Free some space")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_no_room_for_json_gives_a_message():
    command = [sys.executable, "-c", "from rejudge._cli.main import main; main()"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [*command, "simulate", "rankings", "--json"], stdout=full, stderr=subprocess.PIPE
        )
    assert done.returncode == 2
    assert done.stderr.decode().splitlines() == [
        "Error: Cannot write standard output: No space left on device. Free some space, or choose"
        " another place."
    ]


def test_the_option_reaches_every_way_of_writing(tmp_path):
    (tmp_path / "judges.csv").write_text("mine")
    done = run("simulate", "rankings", "--out", tmp_path)
    assert (done.status, done.out, set(contents(tmp_path))) == (2, "", {"judges.csv"})
    assert run("simulate", "rankings", "--out", tmp_path, "--overwrite").status == 0
    result = rejudge.simulate("rankings")
    (tmp_path / "judges.csv").write_text("mine")
    refused(tmp_path, lambda: result.save(tmp_path), "has changed")
    refused(tmp_path, lambda: result.report(tmp_path / "judges.csv"), "is not known")
    result.save(tmp_path, overwrite=True)
    assert pl.read_csv(tmp_path / "judges.csv").height == result.judges.height
