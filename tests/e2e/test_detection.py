"""Which element is taken for the record, and what is said of those that are left out."""

import bz2
import gzip
import re

import pytest

BOOK = "<book id='1'><title>A title</title><by>Ann</by><by>Bob</by></book>"
ITEM = "<item><title>Some news</title><link>http://example.org/1</link></item>"
PATENT = f"<?xml version='1.0'?><grant n='1'><title>T</title><text>{'<p n=%r>x</p>' % 'a' * 40}</text></grant>"  # noqa: E501


def detected(done):
    return re.search(r"the record element is (\S+);", done.err)[1]


@pytest.mark.parametrize("text, tag, count", [
    (f"<lib>{BOOK * 3}</lib>", "book", 3),
    (f"<lib>{BOOK}</lib>", "book", 1),
    (BOOK, "book", 1),
    (BOOK * 3, "book", 3),
    (f"<lib>{BOOK * 2}</lib>" * 2, "book", 4),
    (f"<lib>{BOOK}</lib>" * 2, "book", 2),
    (f"<lib><old>{BOOK * 2}</old><new>{BOOK * 2}</new></lib>", "book", 4),
    (f"<lib><head><tags><t>a</t><t>b</t><t>c</t></tags></head>{BOOK * 3}</lib>", "book", 3),
    (f"<rss v='2'><channel><cat>a</cat><cat>b</cat>{ITEM * 5}</channel></rss>", "item", 5),
    ("<n><n>1</n><n>2</n></n>", "/n/n", 2),
    ("<p:d xmlns:p='u'><p:r>1</p:r><p:r>2</p:r></p:d>", "p:r", 2),
    (f"\ufeff\n<!-- <x/><x/> --><!DOCTYPE lib [<!ENTITY e '<x/><x/>'>]><lib>{BOOK * 2}</lib>",
     "book", 2),
    (PATENT * 3, "grant", 3),
    (f"<lib><totals><book>3</book></totals><all>{BOOK * 3}</all></lib>", "/lib/all/book", 3),
    (f"<lib><old>{BOOK}</old><new>{BOOK * 3}</new></lib>", "book", 4),
    (f"<db>{f'<table n=%r>{BOOK * 5000}</table>' % 'a' * 2}</db>", "book", 10000),
    (f"<db>{f'<sheet><rows>{BOOK * 5000}</rows></sheet>' * 2}</db>", "book", 10000),
    (f"<db>{f'<shelf>{BOOK * 200}</shelf>' * 2}</db>", "shelf", 2),
], ids=lambda value: str(value)[:20])
def test_the_record_is_detected(tagmill, text, tag, count):
    done = tagmill("run", "-", "--count", stdin=text.encode())
    assert (detected(done), int(done.out)) == (tag, count)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress])
@pytest.mark.parametrize("encoding", ["utf-16", "iso-8859-1", "shift_jis"])
def test_in_any_encoding_and_codec(tagmill, encoding, pack):
    name = "本" if encoding == "shift_jis" else "bök"
    text = f"<?xml version='1.0' encoding='{encoding}'?><d><{name} a='1'/><{name} a='2'/></d>"
    done = tagmill("run", "-", stdin=pack(text.encode(encoding)))
    assert (detected(done), done.out) == (name, "@a\n1\n2\n")


def test_a_directory_of_documents(tagmill, tmp_path):
    for n in range(5):
        (tmp_path / f"{n}.xml").write_text(BOOK)
    assert tagmill("run", ".", "-c", "@id").out == "@id\n" + "1\n" * 5


def test_a_rival_far_behind_the_head_is_seen(tagmill, tmp_path):
    node = f"<node id='1' name='{'x' * 200}'/>\n"
    way = "<way id='2'>" + "<nd ref='1'/>" * 20 + "</way>\n"
    (tmp_path / "map.osm").write_text(f"<osm>{node * 30000}{way * 10000}</osm>")
    message = tagmill("run", "map.osm", status=1).err
    assert "-t node,way." in message and "nd" not in re.findall(r"\w+", message)


@pytest.mark.parametrize("content", [b"", b"id,name\n1,<b>x</b>\n", b'{"a": 1}'])
def test_other_input_is_not_taken_for_xml(tagmill, content):
    assert "--lines" in tagmill("run", "-", stdin=content, status=1).err


def test_empty_input_may_be_allowed(tagmill):
    assert tagmill("run", "-", "--allow-empty").out == ""


def left_out(done):
    found = re.search(r"beside the records were left out: (.*);", done.err)
    return found and found[1]


@pytest.mark.parametrize("split_size", ["1M", "1", "7", "29"])
@pytest.mark.parametrize("content, tags, expected", [
    ("<x><y/></x><x/><r/><r/><z><y/><y/></z>", "r", "x (2), z (1)"),
    ("<head><y/><y/></head><r/><r/>", "r", None),
    ("<s><name/><r/></s><s><name/><r/><note/></s><s/>", "r", "note (1)"),
    ("<r/><s><r/></s><x/>", "r,+x", None),
    ("<a><r/></a><b><r/><r/></b><a><q/><r/></a>", "a/r", "q (1)"),
])
def test_siblings_that_no_tag_selects(tagmill, tmp_path, content, tags, expected, split_size):
    (tmp_path / "in.xml").write_text(f"<d>{content}</d>")
    done = tagmill("run", "in.xml", "-t", tags, "--count", "--split-size", split_size)
    assert left_out(done) == expected


def test_beside_a_detected_record_a_header_is_named_too(tagmill, tmp_path):
    (tmp_path / "in.xml").write_text(f"<lib><head/>{BOOK * 2}</lib>")
    assert left_out(tagmill("run", "in.xml")) == "head (1)"
    tagmill("run", "in.xml", "--strict", status=1)
    tagmill("run", "in.xml", "--strict", "--allow-siblings")
