"""--schema: the printed statements load the output, and every value arrives unchanged."""

import shutil
import sqlite3
import subprocess
from xml.sax.saxutils import escape

import pytest

TEXTS = [
    None, "", " ", '"', '""', ",", ";", ',"",', "a\nb", "\n", "\n\n\"\n", "a\r\nb", "\r", "\\",
    "\\N", "NULL", "007", "1e5", "it's", "é€😀", "\ufeffx", "ÿ", "\x01\x02", "a|b", "x" * 9000,
]  # fmt: skip
NUMBERS = [(None, None, None), (-(2**63), 0.1, True), (2**63 - 1, -1.5e-7, False), (0, 3.0, True)]
ROWS = [(text, *NUMBERS[n % 4], TEXTS[-n], TEXTS[-n]) for n, text in enumerate(TEXTS)]
NAMES = ["select", "n", "a;b `c`", "@x", 'u[. != "it\'s\n"]', "SELECT"]
COLUMNS = ["-cselect=t,n:int=n", "-ca;b `c`:float=f", "-c@x:bool=b", "-c" + NAMES[4], "-cSELECT=u"]
ODD = "it's \"$(touch x)\" `a` \\ [*]; k=v"


def element(name, value):
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return "" if value is None else f"<{name}>{escape(text, {chr(13): '&#13;'})}</{name}>"


@pytest.fixture
def run(tagmill, tmp_path):
    records = "".join(f"<r>{''.join(map(element, 'tnfbu', row))}</r>" for row in ROWS)
    (tmp_path / "in.xml").write_text(f"<d>{records}</d>")

    def run(*words, columns=COLUMNS, **options):
        return tagmill("run", "in.xml", "-tr", *columns, "--split-size=2K", *words, **options)

    return run


def sqlite_tables(directory, script, rows=b""):
    """The columns and the rows of each table that the script makes."""
    (directory / "load.sql").write_bytes(script)
    command = [shutil.which("sqlite3"), "-init", "/dev/null", "db", ".read load.sql"]
    done = subprocess.run(command, cwd=directory, input=rows, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    database = sqlite3.connect(directory / "db")
    tables = {}
    for (name,) in database.execute("SELECT name FROM sqlite_master").fetchall():
        found = database.execute('SELECT * FROM "%s"' % name.replace('"', '""'))
        tables[name] = [column[0] for column in found.description], found.fetchall()
    return tables


@pytest.mark.parametrize(
    "table, words",
    [
        ("o", ["-o", "o.csv"]),
        ("o", ["-o", "o.csv.gz", "--no-header", "--delimiter", "\\t"]),
        ("o", ["-o", "o", "--null", "\\N", "--delimiter", ";"]),
        (ODD, ["-o", ODD]),
        ("records", []),
    ],
)
def test_sqlite_reads_back_every_value(run, tmp_path, table, words):
    printed = run(*words).stdout
    script = run(*words, "--schema", "sqlite").stdout
    names = [name.replace("\n", "_") for name in NAMES[:-1]] + ["SELECT_2"]
    assert sqlite_tables(tmp_path, script, printed) == {table: (names, ROWS)}
    assert not (tmp_path / "x").exists()


def test_a_lone_column_needs_a_null_of_its_own(run, tmp_path):
    assert "--null" in run("--schema=sqlite", columns=["-ct"]).err
    words = ["-oo.csv", "--null=\\N"]
    run(*words, columns=["-ct"])
    done = run(*words, "--schema=sqlite", columns=["-ct"])
    assert done.err == ""
    assert sqlite_tables(tmp_path, done.stdout)["o"][1] == [row[:1] for row in ROWS]


def test_the_job_is_not_run(run, tmp_path):
    columns = ["-ct,n:int=n,l:int[]=n"]
    done = run("-o", "it's.csv", "--schema=postgres", columns=columns)
    assert "is not there yet" in done.err
    assert done.out == (
        "\\set ON_ERROR_STOP on\n"
        'CREATE TABLE "it\'s" (\n  "t" text,\n  "n" bigint,\n  "l" text\n);\n'
        f"\\copy \"it's\" FROM '{tmp_path}/it''s.csv' WITH (FORMAT csv, ENCODING 'UTF8', "
        "HEADER true, DELIMITER ',', NULL '')\n"
    )
    script = run("-o", "a[1].jsonl.zst", "--schema=duckdb", columns=columns).out
    assert '"l" BIGINT[]' in script and f"read_ndjson('{tmp_path}/a[[]1].jsonl.zst'" in script
    assert [path.name for path in tmp_path.iterdir()] == ["in.xml"]


def test_long_names_stay_distinct_in_postgres(run):
    script = run("--schema=postgres", columns=[f"-c{'é' * 40}a=t,{'é' * 40}b=u"]).out
    assert f'"{"é" * 31}" text,\n  "{"é" * 30}_2" text' in script


def test_names_that_a_database_keeps_for_itself(run, tmp_path):
    script = run("--schema=postgres", columns=["-cxmin=t,Xmax=u"]).out
    assert '"xmin_2" text,\n  "Xmax" text' in script
    run("-oSQLite_rows.csv")
    script = run("-oSQLite_rows.csv", "--schema=sqlite").stdout
    assert sqlite_tables(tmp_path, script)["_SQLite_rows"][1] == ROWS


def test_a_hive_directory_describes_itself(run, tmp_path):
    words, columns = ["-fhive", "-o", "o-1;"], ["-ca.b=t,n:int=n,l[]=u"]
    run(*words, columns=columns)
    script = (tmp_path / "o-1;" / "_schema.hql").read_text()
    assert script == run(*words, "--schema=hive", columns=columns).out
    assert script.startswith(
        "CREATE EXTERNAL TABLE `o_1_` (\n  `a_b` STRING,\n  `n` BIGINT,\n  `l` ARRAY<STRING>\n)\n"
    )
    assert f"LOCATION 'file://{tmp_path}/o-1\\073'" in script


@pytest.mark.parametrize(
    "words, complaint",
    [
        (["--schema=oracle"], "postgres, duckdb"),
        (["--schema=hive"], "-f hive"),
        (["--schema=sqlite", "-fexcel"], "-f csv"),
        (["--schema=sqlite", "--count"], "has columns"),
        (["--schema=sqlite", "--delimiter=§"], "ASCII"),
        (["--schema=postgres", "-oa\nb.csv"], "line end"),
        (["--schema=duckdb", "-oo.csv.bz2"], ".zst"),
        (["--schema=sqlite", "-oo", "-Dmapred.output.compress=true"], "GzipCodec"),
    ],
)
def test_what_cannot_be_loaded_is_refused(run, words, complaint):
    done = run(*words, status=2)
    assert complaint in done.err and done.out == ""


def test_discovered_fields_have_a_schema_unless_they_nest(run):
    assert '"u" text,\n  "t" text\n)' in run("--schema=postgres", columns=[]).out
    assert "nested" in run("--schema=duckdb", "-fjsonl", columns=[], status=2).err
