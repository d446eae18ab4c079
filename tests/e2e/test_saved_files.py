"""The example, saved as people really save files, gives the same rows."""

import bz2
import codecs
import gzip
import re

import pytest
from conftest import ROOT
from lxml import etree
from splitting import rows

MENU = re.sub(r"<\?xml.*?\?>\s*", "", (ROOT / "examples/menu.xml").read_text(encoding="utf-8"))
SIZES = ("1M", 61)


def declared(encoding, text=MENU):
    return f'<?xml version="1.0" encoding="{encoding}"?>\n{text}'


def table(tagmill, name, *options):
    return rows(tagmill, name, "-t", "food", "-c", "name,price,all=.", *options, sizes=SIZES)


@pytest.mark.parametrize(
    "name, content",
    [
        ("crlf.xml", MENU.replace("\n", "\r\n").encode()),
        ("cr.xml", MENU.replace("\n", "\r").encode()),
        ("no final newline.xml", MENU.rstrip().encode()),
        ("blank lines first.xml", ("\n\n" + declared("utf-8")).encode()),
        ("mark.xml", codecs.BOM_UTF8 + declared("UTF-8").encode()),
        ("notepad.xml", declared("UTF-16").replace("\n", "\r\n").encode("utf-16")),
        ("stale declaration.xml", declared("UTF-8").encode("utf-16")),
        ("big-endian.xml", codecs.BOM_UTF16_BE + MENU.encode("utf-16-be")),
        ("utf-32.xml", MENU.encode("utf-32")),
        ("ascii.xml", declared("US-ASCII").encode("ascii", "xmlcharrefreplace")),
        ("MENU.XML.GZ", gzip.compress(MENU.encode())),
        ("packed but named.xml", bz2.compress(MENU.encode())),
        ("меню, [1] (copy) 菜单.xml", MENU.encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_the_same_rows(tagmill, tmp_path, name, content, locale):
    tagmill.env["LC_ALL"] = locale
    (tmp_path / "clean.xml").write_bytes(MENU.encode())
    (tmp_path / "My Files").mkdir()
    (tmp_path / "My Files" / name).write_bytes(content)
    expected = table(tagmill, "clean.xml")
    assert len(expected) == len(etree.fromstring(MENU).findall("food"))
    assert table(tagmill, f"My Files/{name}") == expected


@pytest.mark.parametrize(
    "encoding, word",
    [
        ("windows-1252", "crêpe€"),
        ("windows-1251", "блюдо"),
        ("ISO-8859-7", "πιάτο"),
        ("Shift_JIS", "料理表"),
        ("GB18030", "菜"),
        ("EUC-KR", "음식"),
        ("ISO-2022-JP", "料理"),
    ],
)
def test_other_scripts(tagmill, tmp_path, encoding, word):
    tagmill.env["LC_ALL"] = "C"
    text = f"<d>{f'<{word[0]} {word[0]}={word!r}>{word}</{word[0]}>' * 9}</d>"
    (tmp_path / "said.xml").write_bytes(declared(encoding, text).encode(encoding))
    (tmp_path / "unsaid.xml").write_bytes(text.encode(encoding))
    job = ["-t", word[0], "-c", f".,@{word[0]}"]
    assert rows(tagmill, "said.xml", *job) == [[word, word]] * 9
    assert rows(tagmill, "unsaid.xml", *job, "--encoding", encoding) == [[word, word]] * 9


def test_an_undeclared_encoding_is_not_guessed(tagmill, tmp_path):
    (tmp_path / "in.xml").write_bytes("<r>crêpe</r>".encode("cp1252"))
    assert "--encoding" in tagmill("run", "in.xml", "-t", "r", "-c", ".", status=1).err
