"""Real browsers open the connections that lab 14's key says, and send each fetch when it says."""

import json
import subprocess
from collections import Counter
from contextlib import closing, contextmanager
from itertools import count

import pytest

from autograder.problems.kinds import fetch
from autograder.rig.browser import browsing
from autograder.rig.driver import Driver
from autograder.rig.origin import Origin, response
from autograder.tests.problems.comparing import compare
from autograder.tests.workspace import wait_for

pytestmark = pytest.mark.deep


def played(drawn, shared, closer, start, settle):
    """Acts as the servers, in steps of virtual time. Returns the answers to the blanks.

    `start(urls)` makes fetches. `settle(made, answered)` waits until the browser has done all that
    it will. It is told how many fetches have been made for each host, and how many answered.
    """
    names = {host: f"{host.split('.')[0]}.localhost" for host in fetch.HOSTS}
    origins = {host: closer if host == fetch.CLOSER else shared for host in fetch.HOSTS}
    bursts, sent_at, made, answered = {}, {}, Counter(), Counter()
    for now in count(0, 10):
        for request, time in sent_at.items():
            if time + fetch.TAKES == now:
                host = bursts[request.path].host
                closes = host == fetch.CLOSER
                fields = ["Access-Control-Allow-Origin: *", *["Connection: close"] * closes]
                request.connection.send(response(b"x", *fields), then_close=closes)
                answered[host] += 1
        for burst in (each for each in drawn.bursts if each.time == now):
            paths = [f"/{now}-{number}" for number in range(burst.count)]
            bursts |= dict.fromkeys(paths, burst)
            made[burst.host] += burst.count
            start([origins[burst.host].url(path, names[burst.host]) for path in paths])
        settle(made, answered)
        for request in (*shared.requests, *closer.requests):
            sent_at.setdefault(request, now)
        if now > drawn.bursts[-1].time and made == answered:
            break
    used = {h: {e.connection for e in sent_at if bursts[e.path].host == h} for h in fetch.HOSTS}
    late = Counter(bursts[e.path].host for e, time in sent_at.items() if time > bursts[e.path].time)
    last = max(time for request, time in sent_at.items() if bursts[request.path] == drawn.asked)
    opened = [len(used[host]) for host in (drawn.quiet, fetch.CLOSER)]
    return [*opened, late[drawn.asked.host], last + fetch.TAKES]


def test_the_references_browser_gives_the_answers(workspace):
    driver = Driver(workspace.build("//reference/14_fetch:browser"))

    def real(drawn):
        with browsing(driver) as browser:

            def start(urls):
                for url in urls:
                    browser.fetch(url, url)

            def settle(made, answered):
                # The browser has fetched once before it is handed over.
                browser.wait_until(lambda: len(browser.endings) > answered.total(), "No end.")
                browser.settle()

            servers = [browser.origin().listen(), browser.origin().listen()]
            answers = played(drawn, *servers, start, settle)
            for server in servers:  # It opened no connection that it did not use.
                assert len(server.connections) == len({e.connection for e in server.requests})
            return answers

    compare(fetch, real, share=0.1)


# It asks the test which URLs to fetch, and tells it when a fetch is complete.
PAGE = b"""<link rel="icon" href="data:,"><script type="module">
const get = async (url) => (await fetch(url, { cache: "no-store" })).text();
for (;;) for (const url of JSON.parse(await get("/next"))) get(url).then(() => get("/done"));
</script>"""


@contextmanager
def showing(chromium, url, profile):
    rules = "MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    options = ["--headless", "--no-sandbox", "--no-proxy-server", "--disable-quic"]
    options += [f"--host-resolver-rules={rules}", f"--user-data-dir={profile}"]
    with subprocess.Popen([chromium, *options, url], stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


def in_chromium(drawn, control):
    def asked(path):
        return [each for each in control.requests if each.path == path]

    def until(condition):
        wait_for(lambda: not sum(each.pump() for each in (control, *servers)) and condition())

    def start(urls):
        until(lambda: asked("/next"))
        [request] = asked("/next")
        control.requests.remove(request)
        request.connection.send(response(json.dumps(urls).encode()))

    def settle(made, answered):
        # Any request beyond these needs a connection of its own, which would then be counted.
        due = sum(min(made[host], answered[host] + 6) for host in made)
        until(lambda: len(asked("/done")) == done_before + answered.total())
        until(lambda: asked("/next") and sum(len(each.requests) for each in servers) >= due)

    done_before = len(asked("/done"))
    servers = [Origin(name, lambda _: None).listen() for name in "AB"]
    with closing(servers[0]), closing(servers[1]):
        return played(drawn, *servers, start, settle)


@pytest.mark.rotated
def test_chromium_gives_the_answers(chromium, tmp_path):
    def answer(request):
        if request.path != "/next":
            request.connection.send(response(PAGE, "Content-Type: text/html"))

    with closing(Origin("page", lambda _: None).listen()) as control:
        control.on_request = answer
        with showing(chromium, control.url("/"), tmp_path):
            compare(fetch, lambda drawn: in_chromium(drawn, control), share=0.25)
