"""The formats excel, hive and text."""

import csv
import io
from xml.sax.saxutils import escape

import pytest


@pytest.fixture
def run(tagmill):
    def run(records, *words, **options):
        return tagmill("run", "-", "-tr", *words, stdin=f"<d>{records}</d>".encode(), **options)

    return run


def test_no_text_runs_as_a_formula(run):
    formulas = ["=1+1", "+1", "-1+2", "@a", " =1", "\t1", "\r1", '="a,b"', "-", "-1.2.3"]
    harmless = ["-5", "-0.12", "a=b", "", "'a"]
    texts = formulas + harmless
    records = "".join(f"<r id='1'>{escape(text, {chr(13): '&#13;'})}</r>" for text in texts)
    done = run(records, "-c@id,v=.,l[]=.", "-fexcel")
    assert done.out.startswith("\ufeff'@id,v,l\r\n")
    rows = list(csv.reader(io.StringIO(done.out, newline="")))[1:]
    assert rows == [["1", cell, cell] for cell in ["'" + text for text in formulas] + harmless]


@pytest.mark.parametrize("kernel", ["portable", ""])
def test_hive_escapes_its_separators(run, kernel):
    text = "\\N&#1;&#2;&#3;&#13;\n\t|"
    escaped = "\\\\N\\\1\\\2\\\3\\r\\n\t|"
    record = f"<r><a>{text}</a><l>{text * 20}</l><l/><e/></r>"
    env = {"TAGMILL_KERNEL": kernel} if kernel else {}
    done = run(record, "-ca,l[]=l,e,z,n[]=z", "-fhive", env=env)
    assert done.out == f"{escaped}\1{escaped * 20}\2\1\1\\N\1\\N\n"
    assert run("<r>a|b</r>", "-ca=.,b=.", "-fhive", "--delimiter=|").out == "a\\|b|a\\|b\n"


def test_a_template_is_written_raw(run):
    record = '<r x="1"><a>"\\\t</a><l>p|</l><l>q</l></r>'
    words = ["-ca,@x,z,l[]=l", "--null=-"]
    done = run(record, *words, "--template", "{{{@x}}}\\t{a}{z}\\n{l}\\\\n\\d {@x}")
    assert done.out == '{1}\t"\\\t-\np||q\\n\\d 1\n'
    assert run(record, *words, "-ftext").out == '"\\\t\t1\t-\tp||q\n'


@pytest.mark.parametrize(
    "words, complaint",
    [
        (["--template={b}"], "The columns are: {a}"),
        (["--template={a"], "does not close"),
        (["--template={a}", "-fcsv"], "for the format text"),
        (["--template={a}", "-oo.csv"], "--template asks for text"),
        (["-fhive", "--null=x"], "neither --null"),
        (["-fhive", "--delimiter=n"], "--delimiter"),
    ],
)
def test_wrong_options_are_refused(run, words, complaint):
    assert complaint in run("", "-ca", *words, status=2).err


def test_columns_that_whole_records_replace_get_a_warning(tagmill):
    def run(*words):
        return tagmill("run", "-", "-tr", "-fxml", *words, stdin=b"<r><a>1</a></r>")

    done = run("-ca")
    assert done.out == "<r><a>1</a></r>\n" and "-c had no effect" in done.err
    assert "warning" not in run().err + run("-ca", "--sort-by=a").err


def test_wrap_is_never_ignored(tagmill):
    def run(*words, **options):
        return tagmill("run", "-", "-tr", "--wrap=all", *words, stdin=b"<r>1</r>", **options)

    assert run().out == "<all>\n<r>1</r>\n</all>\n"
    assert "--wrap is for the format xml, not csv" in run("-fcsv", status=2).err
    assert "--wrap asks for xml" in run("-oo.csv", status=2).err
