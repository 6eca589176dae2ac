"""Uses a report as a reader would, in headless Chromium.

usage: browser.py SCENARIO REPORT
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

TABS = ["Source", "Tests", "Forks and merges", "Hot spots", "Overview"]


def go(page, tab):
    page.locator("nav").get_by_text(tab).click()
    expect(page.locator("nav [aria-current]")).to_have_text(tab)


def divide(page):
    expect(page.locator("h2").first).to_contain_text("1 bug found. Complete")
    expect(page.locator(".bug .faulty")).to_contain_text("return 100 / (x - 42)")
    expect(page.locator(".bug dl")).to_contain_text("main at main.c:8")
    expect(page.locator(".bug dl")).to_contain_text("x = 42")
    expect(page.get_by_role("img")).to_have_accessible_name("5 of 6 lines are covered in the end")
    go(page, "Source")
    expect(page.locator(".source .missed")).to_contain_text("return 7;")
    page.get_by_text("if (x > 200)").click()
    expect(page.locator("main")).to_contain_text("It was the first to cover")
    page.go_back()
    page.get_by_text("return 100 /").click()
    expect(page.locator("h2").first).to_contain_text("has a bug[division-by-zero]")
    go(page, "Forks and merges")
    expect(page.locator(".tree .covered")).to_have_count(2)
    expect(page.locator(".tree .faulty")).to_have_count(1)
    page.locator(".tree a", has_text="main.c:8").click()
    expect(page.locator(".tree a")).to_have_count(3)


def endless(page):
    expect(page.locator("main li")).to_contain_text(["the time ran out"])
    expect(page.locator("main")).to_contain_text("anabranch resume out")
    page.get_by_role("link", name="the lines that cost most").click()
    expect(page.locator(".list").first).to_contain_text("if (next == 'x') count++;")
    go(page, "Forks and merges")
    page.locator(".tree .merged").first.click()
    page.get_by_role("link", name="The state that it joined").click()
    expect(page.locator(".tree a").first).to_be_visible()


def unruly(page):
    expect(page.locator(".bug h3")).to_contain_text("</script>")
    for tab in TABS:
        go(page, tab)
        expect(page.locator("img")).to_have_count(0)
    go(page, "Tests")
    expect(page.locator(".list")).to_contain_text("<img src=x onerror=alert(1)>")


def killed(page):
    expect(page.locator("main li")).to_contain_text(["was killed"])
    expect(page.locator(".bug .faulty")).to_contain_text("return 100 /")


def large(page):
    go(page, "Tests")
    expect(page.locator(".tools")).to_contain_text("1 to 100 of 100,000")
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".tools")).to_contain_text("101 to 200 of")
    assert page.locator("main *").count() < 2000
    page.get_by_role("searchbox").fill("n99999n")
    page.get_by_role("link", name="99999").click()
    expect(page.locator("main")).to_contain_text("anabranch replay out 99999")


def project(page):
    go(page, "Source")
    page.get_by_role("button", name="Per cent").click()
    expect(page.locator(".list tr").nth(1)).to_contain_text("main.c")
    page.get_by_role("button", name="Per cent").click()
    expect(page.locator(".list tr").nth(1)).to_contain_text("100%")

    go(page, "Overview")
    page.locator(".bug p a").first.click()
    expect(page.locator(".chosen")).to_be_in_viewport()
    expect(page.locator(".file h2")).to_be_in_viewport()
    page.keyboard.press("Tab")
    expect(page.locator(".chosen a").last).to_be_focused()
    page.get_by_text("int first(").scroll_into_view_if_needed()
    page.get_by_text("return x + 1").click()
    expect(page.locator("h2").first).to_contain_text("Test ")
    page.go_back()
    expect(page.get_by_text("int first(")).to_be_in_viewport()
    page.get_by_role("button", name="Next uncovered line").click()
    expect(page.locator(".chosen")).to_contain_text("int never(")
    page.get_by_text("3 functions").click()
    expect(page.locator("details tr", has_text="never")).to_contain_text("0%")
    page.locator(".source").get_by_role("link", name="4", exact=True).click()
    expect(page.locator(".chosen td").first).to_have_text("4")
    page.locator(".source tr").nth(0).locator("td").nth(1).dblclick(position={"x": 40, "y": 8})
    assert page.evaluate("getSelection().toString()") == "include"

    go(page, "Tests")
    for text, found in [("limit", "1 to 1 of 1"), ("test 2", "1 to 1 of 1"), ("absent", "None")]:
        page.get_by_role("searchbox").fill(text)
        expect(page.locator(".tools")).to_contain_text(found)
    page.get_by_role("searchbox").fill("limit")
    page.get_by_role("link", name="and more").click()
    expect(page.locator("main")).to_contain_text("LIMIT")

    page.set_viewport_size({"width": 390, "height": 800})
    for tab in TABS:
        go(page, tab)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, tab
    go(page, "Hot spots")
    assert page.locator(".list code").first.bounding_box()["width"] > 100
    go(page, "Forks and merges")
    clipped = "all => all.filter(it => it.text && it.scrollWidth > it.clientWidth).length"
    assert page.locator(".tree a").evaluate_all(clipped) == 0
    expect(page.locator(".tree .above-bug").first).to_be_visible()


def changed(page):
    expect(page.locator(".bug")).to_contain_text("has changed since the run")
    go(page, "Source")
    expect(page.locator(".source .faulty, .source .covered")).to_have_count(0)


def main():
    scenario, report = sys.argv[1:]
    address, faults = Path(report).resolve().as_uri(), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        expect.set_options(timeout=30_000)
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("dialog", faults.append)
        page.on("request", lambda it: it.url == address or faults.append(it.url))
        page.goto(address)
        for tab in TABS:
            go(page, tab)
        globals()[scenario](page)
    assert not faults, faults


main()
