"""The server as a process, and who may see what."""

import os
import re
import socket
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest
from collect.studies import Judge, coding_study, free_port, ranking_study, serve
from command_line import run
from waiting import PATIENCE

from rejudge import InputError
from rejudge._io.study_answers import read_study_database
from rejudge._studies import tasks
from rejudge._web import report_job
from rejudge._web import serve as serve_module
from rejudge._web.web import static_folder


@contextmanager
def command(path, port):
    """The real command, and the two links that it prints."""
    program = [sys.executable, "-c", "from rejudge._cli.main import main; main()"]
    with subprocess.Popen(
        [*program, "collect", path, "--port", str(port)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            printed = "".join(process.stdout.readline() for _ in range(9))
            yield process, *re.findall(r"http://\S+", printed)
        finally:
            process.kill()


@pytest.mark.skipif(os.name != "posix", reason="Needs signals and file modes.")
def test_acknowledged_answers_survive_a_kill(tmp_path, http):
    path, database = ranking_study(tmp_path), tmp_path / "study.sqlite"
    port = free_port()
    with command(path, port) as (process, shared, owner):
        assert re.fullmatch(rf"http://127\.0\.0\.1:{port}/join/[\w-]{{22}}", shared)
        judge = Judge.join(http, shared)
        judge.rank()
        assert read_study_database(database).frame.height == 4

        second = run("collect", path, "--port", 0)
        assert second.status == 2
        assert "Another `rejudge collect` is serving" in second.err

        judge.rank()
        process.kill()
        process.wait()
    for file in tmp_path.glob("study.sqlite*"):
        assert stat.S_IMODE(file.stat().st_mode) == 0o600 or not file.stat().st_size
    content = database.read_bytes()
    (tmp_path / "copy.sqlite").write_bytes(content)  # without the side files
    assert read_study_database(tmp_path / "copy.sqlite").frame.height == 8
    assert read_study_database(database).frame.height == 8
    assert database.read_bytes() == content

    with command(path, port) as (process, *links):
        assert links == [shared, owner]
        assert "Question 3 of 3" in judge.page()
        judge.rank()
        http.get(f"{judge.link}/nothing")
        process.terminate()
        assert process.communicate(timeout=PATIENCE) == ("", "")  # no log of links or addresses
        assert process.returncode == 0
    assert [file.name for file in tmp_path.glob("study.sqlite*")] == ["study.sqlite"]
    assert read_study_database(database).frame.height == 12
    assert b"127.0.0.1" not in database.read_bytes()


def test_a_link_opens_only_its_own_pages(tmp_path, http):
    (tmp_path / "truth.csv").write_text("question,item,rank\nq-size,mouse,1\nq-size,cat,2\n")
    with serve(ranking_study(tmp_path, truth="truth.csv")) as server:
        judge = Judge.join(http, server.shared)
        root = server.shared.partition("/join")[0]
        shared, personal = (link.rpartition("/")[2] for link in (server.shared, judge.link))
        paths = [
            "/",
            "/docs",
            "/openapi.json",
            "/truth.csv",
            f"/{static_folder()}/%2e%2e/schema.sql",
        ]
        paths += [f"/judge/{shared}", f"/join/{personal}", "/owner/é", "/judge/%00"]
        for token in (shared, personal):
            paths += [
                f"/owner/{token}{page}"
                for page in (
                    "",
                    "/report",
                    "/report.html",
                    "/status",
                    "/answers.csv",
                    "/verified.csv",
                )
            ]
            assert http.post(f"{root}/owner/{token}/refresh").status_code == 404
        for path in paths:
            reply = http.get(root + path)
            assert reply.status_code == 404, path
            assert "A study" not in reply.text
        for link in (server.shared, judge.link, server.owner, root):
            headers = http.get(link).headers
            assert headers["Content-Security-Policy"].startswith("default-src 'none'")
            assert "unsafe" not in headers["Content-Security-Policy"]
            assert headers["Referrer-Policy"] == "no-referrer"
            assert headers["Cache-Control"] == "no-store"


def test_the_owners_page_escapes_names_and_uses_the_public_address(tmp_path, http):
    assignments = "document,judge\ndoc-1,<b>one</b>\n"
    path = coding_study(tmp_path, assignments=assignments, url="https://example.org/study/")
    port = free_port()
    with serve(path, port=port) as server:
        assert server.owner.startswith("https://example.org/study/owner/")
        page = http.get(f"http://127.0.0.1:{port}/owner/{server.owner.rpartition('/')[2]}").text
    assert server.personal["<b>one</b>"] in page
    assert "<b>" not in page
    assert not re.search(r'(href|src)="/', page)


def test_the_owner_sees_roles_waits_and_gaps_and_downloads_the_answers(tmp_path, http):
    with serve(coding_study(tmp_path, codebook={"=1+1": "a sum"})) as server:
        Judge(http, server.personal["one"]).code("=1+1")
        page = " ".join(re.sub("<[^>]*>", "", http.get(server.owner).text).split())
        download = http.get(f"{server.owner}/answers.csv")
    assert "1 document was given to nobody doc-3." in page
    assert "one analyst 1 of 3" in page
    assert re.search(r"chief reviewer 0 of 2 Waits for 1 from (one|two), 1 from (one|two)", page)
    assert "attachment" in download.headers["Content-Disposition"]
    assert download.text.splitlines()[1].startswith("doc-1,one,1,'=1+1,")


@pytest.mark.parametrize(
    ("truth", "expected"),
    [
        ("colour,size,age\nred,big,old\n", "cannot be used"),
        ("document,code\nd9,A1\n", "about 'd9'"),
    ],
)
def test_a_bad_truth_is_reported_at_the_start(tmp_path, truth, expected):
    (tmp_path / "truth.csv").write_text(truth)
    with (
        pytest.raises(InputError, match=expected) as raised,
        serve(coding_study(tmp_path, truth="truth.csv")),
    ):
        pass
    assert " --" not in str(raised.value)


def test_a_link_with_a_trailing_slash_works(tmp_path, http):
    with serve(ranking_study(tmp_path)) as server:
        for link in (server.shared, server.owner, Judge.join(http, server.shared).link):
            assert http.get(f"{link}/", follow_redirects=True).raise_for_status().url == link


def test_a_failed_write_is_not_acknowledged_and_leaves_no_trace(tmp_path, http, monkeypatch):
    def fail(*_):
        raise sqlite3.OperationalError("database or disk is full")

    with serve(coding_study(tmp_path)) as server:
        judge = Judge(http, server.personal["one"])
        page = judge.task_page()
        with monkeypatch.context() as patch:
            patch.setattr(tasks, "now", fail)
            assert judge.send(page, codes=["A1"]).status_code == 503
        assert judge.send(page, codes=["B2"]).status_code == 200
    assert read_study_database(server.database).frame["code"].to_list() == ["B2"]


def test_the_report_copes_with_too_little_data(tmp_path, http):
    truth = tmp_path / "truth.csv"
    truth.write_text("document,code\ndoc-3,A1\n")
    with serve(coding_study(tmp_path)) as server:
        arguments = ("code", str(server.database), str(truth))
        empty = report_job.report(*arguments)
        Judge(http, server.personal["one"]).code("A1")
        lone = report_job.report(*arguments)
    assert not empty["html"]
    assert "no report yet" in empty["message"]
    assert "<h1" in lone["html"]


def test_a_port_in_use_is_refused_before_anything_is_written(tmp_path):
    with closing(socket.create_server(("127.0.0.1", 0))) as taken:
        port = taken.getsockname()[1]
        outcome = run("collect", ranking_study(tmp_path), "--port", port)
    assert outcome.status == 2
    assert f"Port {port} is in use" in outcome.err
    assert not list(tmp_path.glob("*.sqlite*"))


def test_a_missing_extra_is_explained(tmp_path, monkeypatch):
    monkeypatch.setattr(serve_module, "find_spec", lambda _: None)
    outcome = run("collect", ranking_study(tmp_path))
    assert outcome.status == 2
    assert "rejudge[collect]" in outcome.err


def test_a_file_that_is_not_ours_is_refused_and_left_alone(tmp_path):
    path, foreign, damaged = ranking_study(tmp_path), tmp_path / "other.db", tmp_path / "bad.db"
    with closing(sqlite3.connect(foreign)) as connection:
        connection.execute("CREATE TABLE study (x)")
    damaged.write_bytes(foreign.read_bytes()[:16] + b"?" * 5000)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for db in (path, foreign, damaged, tmp_path, tmp_path / "nowhere" / "study.sqlite"):
        with pytest.raises(InputError, match="another file"), serve(path, db):
            pass
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
