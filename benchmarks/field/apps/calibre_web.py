"""Calibre-Web: Flask pages with jQuery tables and an EPUB reader, under a path prefix, over SQLite and flat files."""

import sys

from model import (
    NGINX,
    PROXY,
    RUNNER,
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

PYTHON = f"env PYTHONPATH=/srv/calibre_web:/srv/calibre_web/calibreweb CALIBRE_DBPATH=/srv/data {sys.executable} -S -u"
SQL = "python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])'"
SETTINGS, LIBRARY = f"{SQL} data/app.db", f"{SQL} data/books/metadata.db"
SERVER = ("calibre", "books.test", "8083", "flask")
PAGE = (*SERVER, "frontend", "browser")
DATABASE = (*SERVER, "sqlite", "database")
# Steps that several faults break.
SIGNED_IN, SHELVED, UPLOADED, UPDATED = "name: 'Books'", "Remove from shelves", "Frankenstein", "successfully updated"
FOUND, RENAMED, SENT, READ = "['Kidnaped']", "['Kidnapped']", "Finished", "Ishmael"

# fmt: off
INCIDENTS = (
    regression("shelf", "The page's template for a shelf's button names a variable that the script does not pass.",
               PAGE, ["label is not defined"], "templates/detail.html", "</span> <%= content %>",
               "</span> <%= label %>", at=SHELVED),
    regression("shelf", "The check for an empty shelf tests the row instead of its value.", SERVER,
               ["unsupported operand", "maxorder + 1"], "shelf.py", "if maxOrder[0] is None:", "if maxOrder is None:",
               at=SHELVED),
    regression("upload", "The parser passes one name where a list is due, so each letter becomes an author.", SERVER,
               ["m & a & r"], "epub.py", "split_authors(tmp))", "split_authors(tmp[0]))", at="Mary Shelley"),
    regression("upload", "The script reads the next address from a key that the reply does not have.", PAGE,
               ["/library/undefined"], "static/js/uploadprogress.js", "response.location", "response.url", at=UPLOADED),
    regression("tags", "Tags are split at semicolons, while the form joins them with commas.", SERVER,
               ["sea, adventure"], "editbooks.py", "input_tags = tags.split(',')", "input_tags = tags.split(';')",
               at="['Adventure', 'Sea']"),
    regression("tags", "The search for suggestions lost its last wildcard, so it only matches the end of a name.",
               SERVER, ["get_tags_json"], "db.py", 'ilike("%" + query + "%")).all()\n        json_dumps',
               'ilike("%" + query)).all()\n        json_dumps', at="tt-suggestion"),
    regression("table", "The table's editor sends a form under the content type of JSON.", PAGE,
               ["ajax/editbooks/title", "bad request"], "static/js/table.js", "return JSON.stringify(params);",
               "return params;", at=RENAMED),
    regression("table", "The list reads its search text from a parameter that the table does not send.", SERVER,
               ["search=stevenson", "ajax/listbooks"], "web.py", 'search_param = request.args.get("search")',
               'search_param = request.args.get("query")', at=FOUND),
    regression("send", "The attachment's extension is no longer put in lower case.", SERVER,
               ["no such file", "attachment not found"], "helper.py", "entry.name + '.' + book_format.lower()",
               "entry.name + '.' + book_format", at=SENT),
    regression("read", "The book's address lost its file name, so the reader takes it for an unpacked folder.", PAGE,
               ["container.xml"], "templates/read.html", ", anyname='file.epub'", "", at=READ),
    app_fault("configuration", "send", "The mail settings ask for STARTTLS, which the mail server does not offer.",
              (*SERVER, "smtp", "mail", "2525"), ["starttls extension not supported"], also=["setup"], at=SENT,
              before=f"{SETTINGS} 'UPDATE settings SET mail_use_ssl = 1'"),
    app_fault("permissions", "tags", "The library's database was restored read-only.", DATABASE,
              ["readonly database"], also=["setup"], at=UPDATED, before="chmod a-w data/books/metadata.db"),
    app_fault("schema", "table", "A newer Calibre upgraded the library and dropped a column that the app reads.",
              DATABASE, ["no such column", "publishers.sort"], also=["setup"], at="toHaveCount(4)",
              before=f"{LIBRARY} 'ALTER TABLE publishers DROP COLUMN sort'"),
    app_fault("bad_data", "read", "An author's folder was renamed by hand, so the library's path leads nowhere.",
              SERVER, ["show/1/epub"], also=["setup"], at=READ,
              before="mv 'data/books/Herman Melville' 'data/books/Melville, Herman'"),
    app_fault("proxy", "shelf", "nginx adds a content policy that forbids the compiling of the page's templates.",
              PROXY + PAGE, ["unsafe-eval"], also=["setup"], at=SHELVED,
              edit=in_site("""add_header Content-Security-Policy "script-src 'self' 'unsafe-inline'";""")),
    app_fault("proxy", "upload", "nginx may not write the folder in which it buffers large requests.", PROXY,
              ["permission denied"], also=["setup"], at=UPLOADED, after="chmod 500 /var/lib/nginx/body"),
    app_fault("proxy", "send", "nginx no longer tells the app its path prefix.", PROXY + SERVER,
              ["404"], also=["setup"], at="Username",
              edit=Edit(NGINX, "proxy_set_header X-Script-Name /library;", "")),
    wrong_test("ambiguous_locator", "shelf", "The book is also among the random ones at the top of the page.",
               ["strict mode", "2 elements"], ".load-more .title", ".title", at="Persuasion"),
    wrong_test("wrong_page", "read", "The reader opens in a new tab, and the test looks in the first one.",
               ["popup", "/read/1/epub"], "reader.frameLocator", "page.frameLocator", at=READ),
    wrong_test("no_wait", "table", "The test counts the rows before the search has answered.",
               ["querycount", "received: 4"], "await expect(titles).toHaveText(['Kidnaped'])",
               "expect(await titles.count()).toBe(1)", at="titles.count()"),
    wrong_test("wrong_expectation", "tags", "The test expects the tags as typed, and the page sorts them.",
               ["adventure"], "['Adventure', 'Sea']", "['Sea', 'Adventure']", at="['Sea', 'Adventure']"),
    test_fault("stale_test", "send", "The status 'Finished' was reworded to 'Completed'.", ["completed"], at=SENT,
               edit=Edit("tasks_status.py", "_('Finished')", "_('Completed')")),
    setup_fault("bad_fixture", "upload", "The checkout holds a Git LFS pointer in place of the test's book.",
                ["not a zip file", "cannot parse metadata"], also=["test"], at=UPLOADED,
                before=r"printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%064d\nsize 41872\n' 7 "
                       "> data/fixtures/pg84.epub"),
    setup_fault("leftover_data", "shelf", "An earlier try of the test left its shelf behind.", ["already exists"],
                also=["test"], at="Holiday created",
                before=f"""{SETTINGS} "INSERT INTO shelf (name, is_public, user_id) VALUES ('Holiday', 0, 1)" """),
    setup_fault("account", "tags", "An earlier test left the shared account's language at German.",
                ["bücher", 'lang="de"'], also=["test"], at=SIGNED_IN,
                before=f"""{SETTINGS} "UPDATE user SET locale = 'de' WHERE id = 1" """),
    setup_fault("viewport", "send", "The runner uses a phone's screen, on which the menu is folded away.",
                ["toggle navigation", "viewport"], also=["test"], at="name: 'Tasks'",
                edit=Edit(RUNNER, "locale:", "viewport: { width: 390, height: 844 },\n    locale:")),
    harmless("table", "The mail server is stopped, and an e-reader polls the catalogue with an old password.",
             after="""stop smtp
                      (while sleep 2; do curl -s -u tablet:old http://books.test:8080/library/opds
                       done) > /dev/null 2>&1 &"""),
)
# fmt: on

APP = App(
    name="calibre_web",
    url="http://books.test:8080",
    debian="libmagic1 python3-aiosmtpd",
    install=f"{sys.executable} -m pip install --target . calibreweb==0.6.27 'setuptools<80'",
    source="calibreweb/cps",
    files={
        "/srv/etc/library.py": '''
import random, sqlite3, uuid, zipfile
from pathlib import Path
import sqlalchemy
from cps import db

def write_epub(path, title, author, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/epub+zip")
        book.writestr("META-INF/container.xml", """<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">
            <rootfiles><rootfile full-path="OPS/book.opf"/></rootfiles></container>""")
        book.writestr("OPS/book.opf", f"""<package xmlns="http://www.idpf.org/2007/opf" version="3.0">
            <metadata xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>{title}</dc:title>
            <dc:creator>{author}</dc:creator><dc:language>en</dc:language></metadata>
            <manifest><item id="one" href="one.xhtml" media-type="application/xhtml+xml"/></manifest>
            <spine><itemref idref="one"/></spine></package>""")
        book.writestr("OPS/one.xhtml", f"""<html xmlns="http://www.w3.org/1999/xhtml">
            <head><title>{title}</title></head><body><p>{text}</p></body></html>""")
        book.writestr("OPS/plate.bin", random.Random(1).randbytes(40_000))

root = Path("/srv/data/books")
root.mkdir()
db.Books.__table__.c.series_index.type = sqlalchemy.Float()  # as Calibre declares it
engine = sqlalchemy.create_engine(f"sqlite:///{root}/metadata.db")
db.Base.metadata.create_all(engine.execution_options(schema_translate_map={"calibre": None}))
with sqlite3.connect(root / "metadata.db") as library:
    library.execute("INSERT INTO library_id VALUES (1, ?)", [str(uuid.uuid4())])
    for n, (title, author, tag, text) in enumerate([
        ("Moby Dick", "Herman Melville", "Sea", "Call me Ishmael."),
        ("Persuasion", "Jane Austen", "Romance", "Sir Walter Elliot never took up any book but the Baronetage."),
        ("Kidnaped", "Robert Stevenson", "Adventure", "I will begin the story of my adventures."),
        ("Dracula", "Bram Stoker", "Horror", "Left Munich at 8:35 P. M."),
    ], 1):
        folder, name, day = f"{author}/{title} ({n})", f"{title} - {author}", f"2024-03-0{n} 12:00:00"
        sort = ", ".join(reversed(author.split()))
        write_epub(root / folder / f"{name}.epub", title, author, text)
        library.execute("INSERT INTO books VALUES (?, ?, ?, ?, ?, ?, 1.0, ?, ?, 0, ?)",
                        [n, title, title, sort, day, day, day, folder, str(uuid.uuid4())])
        library.execute("INSERT INTO authors VALUES (?, ?, ?, '')", [n, author, sort])
        library.execute("INSERT INTO tags VALUES (?, ?)", [n, tag])
        library.execute("INSERT INTO data VALUES (?, ?, 'EPUB', 41000, ?)", [n, n, name])
        library.execute("INSERT INTO books_authors_link VALUES (?, ?)", [n, n])
        library.execute("INSERT INTO books_tags_link VALUES (?, ?)", [n, n])
write_epub(Path("/srv/data/fixtures/pg84.epub"), "Frankenstein", "Mary Shelley", "You will rejoice to hear.")
''',
    },
    site="""
        location = / { return 302 /library/; }
        location /library/ {
            proxy_pass http://127.0.0.1:8083;
            proxy_set_header Host $http_host;
            proxy_set_header X-Script-Name /library;
        }
    """,
    services=(
        Service("smtp", 2525, "python3 -u -m aiosmtpd -n -d -l 127.0.0.1:2525 -c aiosmtpd.handlers.Sink"),
        Service("calibre-web", 8083, f"{PYTHON} -m calibreweb -i 127.0.0.1 -o /dev/stdout"),
    ),
    create=f"""
        {PYTHON} etc/library.py
        {PYTHON} -m calibreweb -s admin:Dog-eared-42
        {SETTINGS} "UPDATE settings SET config_calibre_dir = '/srv/data/books', config_uploading = 1,
                        mail_server = '127.0.0.1', mail_port = 2525, mail_from = 'library@home.example';
                    UPDATE user SET kindle_mail = 'reader@home.example' WHERE id = 1"
    """,
    seed="",
    bystanders=("favicon", "/opds", "opds.feed_index", "tablet", "in-memory storage"),
    incidents=INCIDENTS,
)
