"""copyparty: a file server with an HTTP stack and a log format of its own, chunked uploads and an SQLite index."""

import sys

from model import (
    NGINX,
    PROXY,
    App,
    Edit,
    Service,
    app_fault,
    harmless,
    in_site,
    regression,
    setup_fault,
    test_fault,
    wrong_test,
)

CONFIG = "/srv/etc/copyparty.conf"
SERVER = ("copyparty", "files.test", "up2k")
PAGE = (*SERVER, "browser", "frontend", "page")
SETTINGS = """
[global]
  i: 127.0.0.1
  http-only, no-crt, no-thumb, e2dsa, wram
  rproxy: -1
  hist: /srv/data/index
[accounts]
  mara: darkroom-22
[/]
  /srv/data/files
  accs:
    rwmd: mara
  flags:
    nodupe
"""


def with_flag(flag: str) -> Edit:
    return Edit(CONFIG, "nodupe", f"nodupe\n    {flag}")


# fmt: off
INCIDENTS = (
    regression("folder", "The server asks for a field under a name that the form does not send.", SERVER,
               ["expected field"], "httpcli.py", 'new_dir = self.parser.require("name"',
               'new_dir = self.parser.require("dir"', at="#path"),
    regression("folder", "The check for an existing folder looks at the parent.", SERVER, ["already exists", "405"],
               "httpcli.py", "if bos.path.isdir(fn):\n                raise Pebkac(405",
               "if bos.path.isdir(fdir):\n                raise Pebkac(405", at="#path"),
    regression("search", "The search's SQL lacks the space after WHERE.", (*SERVER, "sqlite"),
               ["syntax error", "operationalerror"], "u2idx.py", 'select up.* from up where " + uq',
               'select up.* from up where" + uq', at="toHaveCount"),
    regression("search", "The reply names its list differently from what the page reads.", PAGE,
               ["cannot read properties of undefined"], "httpcli.py", 'rj = {"hits": hits,', 'rj = {"results": hits,',
               at="toHaveCount"),
    regression("upload", "The listing gives a file's size in kilobytes.", SERVER, ['received: "39"'], "httpcli.py",
               '"name": fn,\n                "sz": sz,', '"name": fn,\n                "sz": sz // 1024,', at="40 000"),
    regression("search", "The session cookie's lifetime is divided by the hours, so it ends at once.", SERVER,
               ["howdy stranger", "not logged in"], "httpcli.py", "dur = int(60 * 60 * self.args.logout)",
               "dur = int(60 * 60 / self.args.logout)", at="briefs/"),
    app_fault("permissions", "folder", "The folder was restored from a backup without write permission.", SERVER,
              ["denied write-access"], before="chmod 555 data/files/shoots", at="#path"),
    app_fault("limit", "upload", "The volume takes files of at most 32 kB.", SERVER, ["file too big"], also=["setup"],
              edit=with_flag("sz: 1-32k"), at="#toastb"),
    app_fault("disk_full", "upload", "The disk has less free space than the volume is told to keep.",
              (*SERVER, "disk"), ["hdd is full"], also=["setup"], edit=with_flag("df: 1g"), at="#toastb"),
    app_fault("dependency_down", "upload", "The hook that checks uploads cannot reach the virus scanner.",
              (*SERVER, "hook", "scan", "3310"), ["blocked by xbu", "3310"], also=["setup"], at="#toastb",
              edit=with_flag("xbu: c,/srv/etc/scan.sh"),
              before=r"printf '#!/bin/sh\nexec curl -sS 127.0.0.1:3310/ping\n' > etc/scan.sh; chmod +x etc/scan.sh"),
    app_fault("configuration", "search", "A new configuration leaves the briefs out of the index.", SERVER,
              ["received: 1", "showing 1 hits"], also=["setup"], edit=with_flag("noidx: /briefs/"), at="toHaveCount"),
    app_fault("configuration", "folder", "The share is on a RAM disk without --wram, so writing is switched off.",
              SERVER, ["write-access was removed"], also=["setup"], edit=Edit(CONFIG, ", wram", ""), at="#opa_mkd"),
    app_fault("proxy", "search", "nginx claims HTTPS for a site that is served over HTTP, so the sign-in is refused.",
              (*PROXY, *SERVER), ["cors-check", "cors-reject"], edit=Edit(NGINX, "$scheme", "https"), at="briefs/"),
    app_fault("proxy", "upload", "nginx refuses the upload's chunk as too large.", PROXY, ["too large", "413"],
              edit=in_site("client_max_body_size 32k;"), at="#toastb"),
    app_fault("proxy", "folder", "nginx's rule against hidden files also blocks the app's assets under /.cpr.", PROXY,
              ["access forbidden by rule", ".cpr"], edit=in_site(r"location ~ /\. { deny all; }"), at="#opa_mkd"),
    app_fault("session", "upload", "A caching rule in nginx drops Set-Cookie, so the sign-in does not last.",
              (*PROXY, *SERVER), ["howdy stranger", "not logged in"], edit=in_site("proxy_hide_header Set-Cookie;"),
              at="briefs/"),
    wrong_test("unhandled_dialog", "upload", "The test does not confirm the upload.", ["upload these 1 files"],
               "  await page.locator('#modal-ok').click();\n", "", at="#toastb"),
    wrong_test("no_wait", "search", "The test counts the hits before the delayed search has run.", ["received: 0"],
               "await expect(row(page, 'harbour')).toHaveCount(2)",
               "expect(await row(page, 'harbour').count()).toBe(2)", at="count()"),
    wrong_test("wrong_path", "upload", "The test uploads a fixture that was never committed.", ["enoent"],
               "{ name, mimeType: 'text/csv', buffer: Buffer.alloc(40_000, name) }", "'fixtures/sheet.csv'",
               also=["setup"], at="setInputFiles"),
    test_fault("leftover_data", "search", "A file that an earlier test uploaded matches the search as well.",
               ["received: 3", "harbour-e2e"], also=["setup"], at="toHaveCount",
               before='echo draft > "data/files/shoots/harbour-e2e-$(date +%s).txt"'),
    test_fault("stale_test", "search", "The button was reworded to 'log in'.", ["log in"], at="'login'",
               edit=Edit("web/splash.html", 'id="ls" value="login"', 'id="ls" value="log in"')),
    setup_fault("credentials", "upload", "The account's password was changed, and the tests have the old one.",
                ["invalid password", "naw dude"], also=["test"], edit=Edit(CONFIG, "-22", "-23"), at="briefs/"),
    setup_fault("banned", "search", "A job with a stale password has had the runner's address banned.",
                ["thank you for playing", "banned"], also=["app"], component=SERVER, at="'password'",
                after="for n in $(seq 12); do curl -s -o /dev/null -F act=login -F cppwd=old-$n 127.0.0.1:8080; done"),
    harmless("folder", "The share holds a dead link and an unreadable folder, and a monitor asks without a password.",
             before="ln -s /mnt/old data/files/shoots/archive; mkdir -m 000 data/files/lost+found",
             after="(while sleep 1; do curl -s -o /dev/null 127.0.0.1:8080/health; done) &"),
)
# fmt: on

APP = App(
    name="copyparty",
    url="http://files.test:8080",
    debian="curl",
    install=f"{sys.executable} -m pip install --target . copyparty==1.20.29",
    source="copyparty",
    files={CONFIG: SETTINGS},
    site="""
        location / {
          proxy_pass http://127.0.0.1:3923;
          proxy_set_header Host $http_host;
          proxy_set_header X-Forwarded-For $remote_addr;
          proxy_set_header X-Forwarded-Proto $scheme;
        }
    """,
    services=(
        Service("copyparty", 3923, f"env PYTHONPATH=/srv/copyparty {sys.executable} -S -u -m copyparty -c {CONFIG}"),
    ),
    create="""
        mkdir -p data/files/{briefs,shoots} && cd data/files
        echo 'Boats at dawn.' > briefs/harbour-brief.txt
        echo 'Stalls at noon.' > briefs/market-brief.txt
        echo 'Pier, crane, ferry.' > shoots/harbour-shots.txt
    """,
    seed="",
    bystanders=("favicon",),
    incidents=INCIDENTS,
)
