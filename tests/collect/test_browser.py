"""Whole studies in Chromium, with real pointer, touch and key events."""

import shutil

import polars as pl
import pytest
from ask.stand_in import study_file
from collect.studies import (
    DISTRACTORS,
    EXAMPLES,
    QUESTIONS,
    Judge,
    coding_study,
    free_port,
    listening,
    query,
    ranking_study,
    serve,
)
from command_line import run
from playwright.sync_api import expect
from waiting import PATIENCE, until

from rejudge._io.study_answers import read_study_database

TRUE_ORDER = [item for items in (*QUESTIONS.values(), *DISTRACTORS.values()) for item in items]
MARKUP = "<img src=x onerror=\"document.title='run'\"> & {{ 7*7 }}"

expect.set_options(timeout=1000 * PATIENCE)


def names(page):
    return page.locator("#items .name").all_text_contents()


def centre(page, index, part=".name"):
    box = page.locator("#items li").nth(index).locator(part).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag_with_mouse(page, start, end):
    origin, target = centre(page, start), centre(page, end)
    page.mouse.move(*origin)
    page.mouse.down()
    page.mouse.move(*target, steps=2)
    page.mouse.up()


class Finger:
    def __init__(self, page):
        self.session = page.context.new_cdp_session(page)

    def _touch(self, kind, *points):
        touches = [{"x": x, "y": y} for x, y in points]
        self.session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})

    def press(self, point):
        self.point = point
        self._touch("touchStart", point)

    def move(self, point):
        (x, y), self.point = self.point, point
        for step in (0.25, 0.5, 0.75, 1):
            self._touch("touchMove", (x, y + step * (point[1] - y)))

    def release(self):
        self._touch("touchEnd")


def press(page, name):
    """Press a button that leads to another page, and wait for that page."""
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def press_enter(page):
    with page.expect_navigation():
        page.keyboard.press("Enter")


def tab_to(page, selector):
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    raise AssertionError(f"The Tab key does not reach {selector}.")


def sort_and_send(page):
    shown = names(page)
    wanted = sorted(shown, key=TRUE_ORDER.index)
    for place, item in enumerate(wanted):
        if (now := names(page).index(item)) != place:
            drag_with_mouse(page, now, place)
    assert names(page) == wanted
    if shown == wanted:
        page.get_by_role("button", name="Send answer").click()
    press(page, "Yes, this is my answer" if shown == wanted else "Send answer")
    return shown


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_a_ranking_study_by_mouse_is_analysed(tmp_path, new_page, http):
    with serve(ranking_study(tmp_path, consent="May we?")) as server:
        page = new_page()
        page.goto(server.shared)
        page.get_by_role("button", name="Start", exact=True).click()
        expect(page.get_by_role("alert")).to_contain_text("agree")
        page.get_by_label("I agree").check()
        press(page, "Start")
        shown = [sort_and_send(page) for _ in QUESTIONS]
        press(page, "Continue")
        sort_and_send(page)

        code = page.locator(".return-code b").text_content()
        page.goto(server.shared)
        page.get_by_label("I agree").check()
        page.get_by_role("button", name="Start", exact=True).click()
        expect(page.get_by_role("alert")).to_contain_text("If you started before")
        assert query(server.database, "SELECT count(*) FROM judges") == [(1,)]
        page.get_by_label("return code").fill(code)
        press(page, "Carry on")
        press(page, "Continue")
        shown += [sort_and_send(page) for _ in QUESTIONS]
        expect(page.get_by_role("heading")).to_have_text("Thank you")

        frame = read_study_database(server.database).frame
        stored = frame.group_by("question", "repeat").agg(pl.col("item").sort_by("shown"))
        assert sorted(stored["item"].to_list()) == sorted(shown)
        assert frame["seconds"].min() > 0

        other = Judge.join(http, server.shared)
        for _ in range(7):
            other.rank(TRUE_ORDER.index)
        outcome = run("rank", server.database, "--method", "borda", "--out", tmp_path / "out")
    assert outcome.status == 0, outcome.err
    consensus = pl.read_csv(tmp_path / "out" / "consensus.csv").sort("rank")
    assert dict(consensus.group_by("question").agg("item").iter_rows()) == QUESTIONS


def test_a_second_person_starts_in_one_browser_by_saying_so(tmp_path, new_page):
    with serve(ranking_study(tmp_path)) as server:
        page = new_page()
        page.goto(server.shared)
        expect(page.get_by_label("it was not me")).to_be_hidden()
        press(page, "Start")
        page.goto(server.shared)
        page.get_by_label("it was not me").check()
        press(page, "Start")
        assert query(server.database, "SELECT count(*) FROM judges") == [(2,)]


def test_ranking_by_keyboard_alone_asks_about_an_untouched_order(tmp_path, new_page):
    questions = {"q-odd": [MARKUP, "b", "c", "d"], "q-even": ["e", MARKUP, "g", "h"]}
    with serve(ranking_study(tmp_path, questions, {}, repeats=1, title=MARKUP)) as server:
        page = new_page()
        page.goto(server.shared)
        expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
        tab_to(page, "#send")
        press_enter(page)
        first, *rest = names(page)
        assert MARKUP in (first, *rest)

        tab_to(page, ".name")
        page.keyboard.press("End")
        page.keyboard.press("ArrowUp")
        assert names(page) == [*rest[:2], first, rest[2]]
        expect(page.locator("[aria-live]")).to_have_text(f"{first} is now in place 3 of 4.")
        expect(page.locator(":focus")).to_have_accessible_name(f"{first}, place 3 of 4")
        tab_to(page, "#send")
        press_enter(page)

        tab_to(page, "#send")
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog", name="Keep this order?")).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.locator("#send")).to_be_focused()
        assert query(server.database, "SELECT count(answered_at) FROM tasks") == [(1,)]
        page.keyboard.press("Enter")
        tab_to(page, "#keep")
        press_enter(page)
        ranks = "SELECT rank FROM task_items JOIN tasks USING (task) ORDER BY place, shown"
        assert [rank for (rank,) in query(server.database, ranks)] == [3, 1, 2, 4, 1, 2, 3, 4]


def test_a_long_list_on_a_phone_drags_and_still_scrolls(tmp_path, new_page):
    questions = {"q-long": [f"item {n} " + "with a long name " * (n % 3) for n in range(20)]}
    with serve(ranking_study(tmp_path, questions, {}, repeats=1)) as server:
        page = new_page(phone=True)
        page.goto(server.shared)
        press(page, "Start")
        assert fits_the_screen(page)
        order, finger = names(page), Finger(page)

        finger.press(centre(page, 0, ".handle"))
        finger.move(centre(page, 2, ".handle"))
        finger.release()
        order.insert(2, order.pop(0))
        expect(page.locator("#items .name")).to_have_text(order)

        target = centre(page, 1)
        finger.press(centre(page, 3))
        expect(page.locator(".lifted")).to_have_count(1)  # a finger at rest lifts the row
        finger.move(target)
        finger.release()
        order.insert(1, order.pop(3))
        expect(page.locator("#items .name")).to_have_text(order)
        assert page.evaluate("scrollY") == 0

        x, y = centre(page, 0, ".handle")
        finger.press((x, y))
        finger.move((x, 638))  # at the edge, the page scrolls under the row
        expect(page.locator(".lifted .place")).to_have_text("20")
        finger.release()
        order.append(order.pop(0))
        expect(page.locator("#items .name")).to_have_text(order)

        page.get_by_role("button", name=f"Move {order[-1]} up").tap()
        order[-2:] = order[-1], order[-2]
        expect(page.locator("#items .name")).to_have_text(order)

        # With the page's clock stopped, a busy machine cannot turn the swipe into a hold.
        page.evaluate("window.setTimeout = () => 1")
        before = page.evaluate("scrollY")
        finger.press((120, 150))
        finger.move((120, 450))
        finger.release()
        until(lambda: page.evaluate("scrollY") < before)
        assert names(page) == order

        press(page, "Send answer")
        assert read_study_database(server.database).frame["item"].to_list() == order


def test_an_answer_outlives_a_reload_and_a_stopped_server(tmp_path, new_page):
    path, port, page = ranking_study(tmp_path), free_port(), new_page()
    with serve(path, port=port) as server:
        page.goto(server.shared)
        press(page, "Start")
        drag_with_mouse(page, 0, 2)
        order = names(page)
        page.reload()
        assert names(page) == order
    page.get_by_role("button", name="Send answer").click()
    expect(page.get_by_role("alert")).to_contain_text("try again")
    assert names(page) == order

    with serve(path, port=port):
        with page.expect_navigation():
            page.get_by_role("button", name="Send answer").dblclick()
        expect(page.locator("#position")).to_contain_text("Question 2 of 3")
    assert read_study_database(server.database).frame["item"].to_list() == order


def test_time_out_of_view_is_not_counted_and_a_lost_reply_doubles_nothing(tmp_path, new_page):
    def stay(seconds, *, hidden):
        page.evaluate(
            """hidden => {
                Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
                document.dispatchEvent(new Event("visibilitychange"));
            }""",
            hidden,
        )
        page.clock.fast_forward(1000 * seconds)

    def lose_the_reply(route):
        sent.append(route.request.post_data_json)
        route.fetch()
        route.abort()

    page, sent = new_page(), []
    page.clock.install()
    with serve(coding_study(tmp_path)) as server:
        page.goto(server.personal["one"])
        press(page, "Start")
        page.get_by_role("option", name="berries").click()
        stay(1000, hidden=False)
        stay(5000, hidden=True)
        page.reload()
        stay(2000, hidden=False)

        page.route("**/answer", lose_the_reply, times=1)
        page.get_by_role("button", name="Send answer").click()
        expect(page.get_by_role("alert")).to_contain_text("try again")
        expect(page.locator("#chosen b")).to_have_text(["B2"])
        press(page, "Send answer")
        expect(page.locator("#position")).to_have_text("Document 2 of 3")
    assert sent[0]["seconds"] // 1000 == 3
    assert read_study_database(server.database).frame["code"].to_list() == ["B2"]


def test_a_coding_study_with_thousands_of_codes_is_analysed(tmp_path, new_page):
    codebook = {f"X{n:04}": f"filler number {n}" for n in range(5000)}
    codebook |= {"A1": "crème brûlée", "B2": MARKUP, "C3": "cherries"}
    documents = {"doc-1": MARKUP, "doc-2": "Second text."}
    with serve(coding_study(tmp_path, documents, codebook)) as server:
        page = new_page()
        page.goto(server.personal["chief"])
        expect(page.get_by_role("heading")).to_have_text("Nothing to review yet")

        page.goto(server.personal["one"])
        tab_to(page, "#send")
        press_enter(page)
        expect(page.get_by_role("article")).to_have_text(MARKUP)
        expect(page.get_by_role("status")).to_have_text("5,003 of 5,003 codes.")
        assert page.get_by_role("option").count() < 200
        tab_to(page, "#search")
        page.keyboard.type("BRULEE cre")
        page.keyboard.press("Enter")
        page.keyboard.type("x499")
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        page.reload()
        expect(page.locator("#chosen b")).to_have_text(["A1", "X4991"])
        tab_to(page, "#send")
        press_enter(page)

        page.get_by_role("button", name="Send answer").click()
        expect(page.get_by_role("alert")).to_contain_text("Choose at least one")
        page.get_by_label("No code applies").check()
        press(page, "Send answer")
        expect(page.locator("#chosen li")).to_have_count(0)  # the planted repeat starts afresh
        page.get_by_role("combobox").fill("a1")
        page.get_by_role("option").click()
        press(page, "Send answer")

        phone = new_page(phone=True)
        phone.goto(server.personal["two"])
        press(phone, "Start")
        for searches in (["cherries"], ["creme", "onerror"]):
            for search in searches:
                phone.get_by_label("Search the codebook").fill(search)
                expect(phone.get_by_role("option")).to_have_count(1)
                phone.get_by_role("option").tap()
            assert fits_the_screen(phone)
            press(phone, "Send answer")

        page.goto(server.personal["chief"])
        press(page, "Start")
        expect(page.locator("#review .differs b")).to_have_text(["B2", "X4991"])
        expect(page.locator("#review .differs mark")).to_contain_text(["Only", "Only"])
        expect(page.locator("#chosen b")).to_have_text(["A1"])
        for box in ("[value=B2]", "#none"):
            tab_to(page, box)
            page.keyboard.press("Space")
            tab_to(page, "#send")
            press_enter(page)
        expect(page.get_by_role("heading")).to_have_text("Thank you")

        outcome = run("code", server.database, "--method", "union", "--out", tmp_path / "out")
    frame = read_study_database(server.database).frame
    assert frame.select("document", "judge", "repeat", "code", "reviews").rows() == [
        ("doc-1", "chief", 1, "A1", "one;two"),
        ("doc-1", "chief", 1, "B2", "one;two"),
        ("doc-1", "one", 1, "A1", None),
        ("doc-1", "one", 1, "X4991", None),
        ("doc-1", "one", 2, "A1", None),
        ("doc-1", "two", 1, "A1", None),
        ("doc-1", "two", 1, "B2", None),
        ("doc-2", "chief", 1, None, "one"),
        ("doc-2", "one", 1, None, None),
        ("doc-2", "two", 1, "C3", None),
    ]
    assert frame["seconds"].min() > 0
    assert outcome.status == 0, outcome.err
    merged = pl.read_csv(tmp_path / "out" / "merged.csv").select("document", "code").rows()
    assert {("doc-1", "A1"), ("doc-1", "B2")} <= set(merged)


def test_the_owner_sees_progress_and_the_report(tmp_path, new_page, http):
    with serve(EXAMPLES / "coding-study.toml", tmp_path / "answers.sqlite") as server:
        page = new_page(phone=True)
        page.goto(server.owner)
        expect(page.get_by_role("status")).to_contain_text("once there are answers")
        for name in ("analyst-1", "analyst-2"):
            judge = Judge(http, server.personal[name])
            for number in range(1, 6):
                judge.code("B01", f"D0{number}")
        page.reload()
        row = page.get_by_role("row").filter(has=page.get_by_role("rowheader", name="analyst-2"))
        expect(row).to_contain_text("5 of 7")
        expect(row).to_contain_text(server.personal["analyst-2"])
        # The first report on a machine compiles the kernels.
        expect(page.get_by_role("status")).to_contain_text("From the answers", timeout=600_000)
        expect(page.get_by_role("status")).not_to_contain_text("not used")
        page.locator("iframe").scroll_into_view_if_needed()
        expect(page.frame_locator("iframe").get_by_role("heading").first).to_be_visible()
        assert fits_the_screen(page)
        with page.expect_download() as download:
            # Just after a scroll, Chromium would send a click to where the frame was.
            page.get_by_role("link", name="Download the report").press("Enter")
        assert "<h1" in download.value.path().read_text(encoding="utf-8")


def test_clicks_on_one_spot_move_one_item_and_nothing_moves_during_a_send(tmp_path, new_page):
    with serve(ranking_study(tmp_path, {"q-five": list("abcde")}, {})) as server:
        page = new_page()
        page.goto(server.shared)
        press(page, "Start")
        first, *rest = names(page)
        spot = centre(page, 0, ".down")
        for _ in range(3):
            page.mouse.click(*spot)
        order = [*rest[:3], first, rest[3]]
        assert names(page) == order
        page.mouse.move(0, 0)
        page.mouse.click(*spot)
        order[:2] = order[1], order[0]
        assert names(page) == order

        held = []
        page.route("**/answer", lambda route: held.append(route))
        page.evaluate("AbortSignal.timeout = () => new AbortController().signal; 0")
        page.get_by_role("button", name="Send answer").click()
        until(lambda: page.title() and held)  # the route is handled only during a call to the page
        drag_with_mouse(page, 0, 2)
        page.mouse.click(*spot)
        assert names(page) == order
        with page.expect_navigation():
            held[0].continue_()
    assert read_study_database(server.database).frame["item"].to_list() == order


def test_the_codebook_is_searched_by_plain_typing_and_codes_are_kept(tmp_path, new_page):
    found = {
        "soren": "Søren",
        "lodz": "Łódź",
        "strasse": "Straße",
        "oeuvre": "œuvre",
        "children's": "children\u2019s books",
        "pads,brakes": "Brakes: pads worn",
    }
    with serve(coding_study(tmp_path, codebook=dict(enumerate(found.values())))) as server:
        page = new_page()
        page.goto(server.personal["one"])
        press(page, "Start")
        page.get_by_role("option", name="œuvre").click()
        page.get_by_role("option", name="œuvre").click()
        for typed, description in found.items():
            page.keyboard.type(typed)
            expect(page.locator("#matches .entry span")).to_have_text([description])
            page.get_by_role("option").click()
        page.get_by_label("No code applies").check()
        page.reload()
        page.get_by_label("No code applies").uncheck()
        expect(page.locator("#chosen b")).to_have_text(list("012345"))


def test_long_answers_are_compared_and_rated_without_their_names(tmp_path, new_page):
    page, url = new_page(phone=True), "http://127.0.0.1:1"
    with serve(study_file(tmp_path, url, size=1, models=[], group=2, repeats=1)) as server:
        page.goto(server.shared)
        press(page, "Start")
        page.get_by_role("button", name="Send answer").click()
        expect(page.get_by_role("alert")).to_contain_text("Choose one")
        for _ in range(3):
            assert "system-" not in page.content()
            left, right = page.locator("article p").all_text_contents()
            page.get_by_label("Answer A" if left < right else "Answer B").check()
            press(page, "Send answer")
    winners = read_study_database(server.database).frame.filter(rank=1)["item"]
    assert sorted(winners) == ["system-x", "system-x", "system-y"]

    path = study_file(
        tmp_path, url, "ratings", size=1, models=[], scale=[0, 10], variables=["b", "a"]
    )
    with serve(path, tmp_path / "ratings.sqlite") as server:
        page.goto(server.shared)
        press(page, "Start")
        system = "system-" + "xyz"[int(page.locator("article p").text_content()[0]) - 1]
        page.get_by_role("group", name="b").get_by_label("0", exact=True).check()
        page.get_by_role("button", name="Send answer").click()
        expect(page.get_by_role("alert")).to_contain_text("every scale")
        page.reload()
        page.get_by_role("group", name="a").get_by_label("10").check()
        assert fits_the_screen(page)
        press(page, "Send answer")
    ratings = read_study_database(server.database).frame.select("system", "variable", "rating")
    assert ratings.rows() == [(system, "a", 10), (system, "b", 0)]


def test_a_study_runs_behind_nginx_under_a_path(tmp_path, new_page):
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if nginx is None:
        pytest.skip("This needs nginx (Debian: apt-get install nginx).")
    port, page = free_port(), new_page()
    path = ranking_study(tmp_path, url=f"http://127.0.0.1:{port}/some/study")
    with serve(path) as server:
        folders = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (tmp_path / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {} http { access_log off; "
            + "".join(f"{name}_temp_path {name}; " for name in folders)
            + f"server {{ listen 127.0.0.1:{port}; "
            + f"location /some/study/ {{ proxy_pass {server.address}/; }} }} }}"
        )
        with listening([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"], port):
            page.goto(f"{server.shared}/")
            page.get_by_label("Only I use this browser").check()
            press(page, "Start")
            sort_and_send(page)
            page.goto(server.shared)
            with page.expect_navigation():
                page.get_by_role("link", name="Carry on").click()
            expect(page.locator("#position")).to_contain_text("Question 2 of 3")
            personal = page.url

            page.route("**/refresh", lambda route: route.abort())  # no report is needed
            page.goto(server.owner)
            expect(page.get_by_role("row").last).to_contain_text(personal)
            with page.expect_download() as download:
                page.get_by_role("link", name="Download the answers").click()
            assert pl.read_csv(download.value.path()).height == 4
