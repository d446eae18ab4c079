"""SequenceFiles, from a writer of our own that follows Hadoop's layout."""

import bz2
import gzip
import struct
import subprocess
import zlib

import pytest
import snappy
from splitting import json_lines, rows, run_at_every_size

IO = "org.apache.hadoop.io."
MARKER = bytes(range(16))
SYNC = b"\xff" * 4 + MARKER


def int32(number):
    return struct.pack(">i", number)


def vlong(number):
    if -112 <= number <= 127:
        return struct.pack("b", number)
    magnitude = ~number if number < 0 else number
    size = (magnitude.bit_length() + 7) // 8
    return struct.pack("b", (-120 if number < 0 else -112) - size) + magnitude.to_bytes(size, "big")


def text(value):
    value = value.encode() if isinstance(value, str) else value
    return vlong(len(value)) + value


def hadoop_snappy(raw):
    chunks = [snappy.compress(raw[at:][:100]) for at in range(0, len(raw), 100)]
    return int32(len(raw)) + b"".join(int32(len(chunk)) + chunk for chunk in chunks)


CODECS = {
    "DefaultCodec": zlib.compress,
    "GzipCodec": gzip.compress,
    "BZip2Codec": bz2.compress,
    "SnappyCodec": hadoop_snappy,
    "ZStandardCodec": lambda raw: subprocess.check_output(["zstd", "-c"], input=raw),
    "LzoCodec": bytes,
}


def sequence_file(pairs, key=IO + "Text", value=IO + "Text", codec=None, blocks=False):
    pack = CODECS.get(codec, bytes)
    out = b"SEQ\x06" + text(key) + text(value) + bytes([bool(codec), blocks])
    out += (text(f"{IO}compress.{codec}") if codec else b"") + int32(1) + text("a") + text("b")
    out += MARKER
    for group in (pairs[at:][:7] for at in range(0, len(pairs), 7)):
        if not blocks:
            stored = [(k, pack(v)) for k, v in group]
            out += b"".join(int32(len(k + v)) + int32(len(k)) + k + v for k, v in stored) + SYNC
            continue
        out += SYNC + vlong(len(group))
        for side in zip(*group):
            out += text(pack(b"".join(vlong(len(x)) for x in side))) + text(pack(b"".join(side)))
    return out


def pairs_of(table):
    return [(text(key), text(value)) for key, value in table]


TABLE = [[f"k{n}", "é" * (n * 9 % 200)] for n in range(30)]
SIZES = ("1M", 3, 150, 700)
LAYOUTS = [(None, False)] + [(c, b) for c in list(CODECS)[:-1] for b in (False, True)]


@pytest.mark.parametrize("codec, blocks", LAYOUTS)
def test_every_codec_and_layout(tagmill, tmp_path, codec, blocks):
    (tmp_path / "in").write_bytes(sequence_file(pairs_of(TABLE), codec=codec, blocks=blocks))
    assert rows(tagmill, "in", sizes=SIZES) == TABLE


def test_a_sync_mark_inside_a_value_fools_no_split(tagmill, tmp_path):
    decoy = SYNC + int32(4) + int32(2) + text("x") + text("y") + SYNC
    pairs = [(text(str(n)), int32(len(decoy)) + decoy) for n in range(20)]
    (tmp_path / "in").write_bytes(sequence_file(pairs, value=IO + "BytesWritable"))
    assert rows(tagmill, "in") == [[str(n), decoy.hex(" ")] for n in range(20)]


@pytest.mark.parametrize(
    "name, stored, value",
    [
        ("IntWritable", int32(-5), -5),
        ("LongWritable", struct.pack(">q", -(2**63)), -(2**63)),
        ("ShortWritable", b"\xff\xfe", -2),
        ("ByteWritable", b"\x80", -128),
        ("VIntWritable", b"\x8e\x01\x2c", 300),
        ("VLongWritable", b"\x87\x70", -113),
        ("BooleanWritable", b"\x01", True),
        ("FloatWritable", struct.pack(">f", 0.1), 0.1),
        ("DoubleWritable", struct.pack(">d", -2.5e100), -2.5e100),
        ("NullWritable", b"", None),
        ("UTF8", b"\x00\x02ab", "ab"),
        ("BytesWritable", int32(2) + b"\x00\xfe", "00 fe"),
        ("SomethingElse", b"\x01\x02", "01 02"),
    ],
)
def test_writables(tagmill, tmp_path, name, stored, value):
    (tmp_path / "in").write_bytes(sequence_file([(stored, stored)], IO + name, IO + name))
    assert rows(tagmill, "in", sizes=("1M",)) == [[value, value]]


def test_values_are_parsed_as_xml_when_a_column_needs_it(tagmill, tmp_path):
    xml = b"<?xml version='1.0'?><a><b>1</b></a>"
    (tmp_path / "text").write_bytes(sequence_file([(text("k"), text(xml))]))
    pair = (text("k"), int32(len(xml)) + xml)
    (tmp_path / "bytes").write_bytes(sequence_file([pair], value=IO + "BytesWritable"))
    assert rows(tagmill, "text", "bytes", "-c", "$key,b,$record") == [
        ["k", "1", xml.decode()],
        ["k", "1", xml.hex(" ")],
    ]


def test_a_crawl_segment_is_mapped_without_its_indexes(tagmill, tmp_path):
    def content(url, body, header, old=False):
        fields = text(url) + text(url) + int32(len(body)) + body + text("text/html")
        fields += int32(1) + text("Content-Type") + int32(1) + text(header)
        packed = zlib.compress(b"\x02" + fields)
        return text(url), int32(len(packed)) + packed if old else int32(-1) + fields

    page = "<html><head>{}<title>Ça ira</title></head><p>x".format
    pages = [
        content("u1", page("").encode(), "text/html"),
        content("u2", page("").encode("latin1"), "text/html; charset=ISO-8859-1"),
        content("u3", page('<META charset="windows-1252">').encode("cp1252"), "text/html"),
        content("u4", page("").encode("utf-16"), "text/html", old=True),
    ]
    for number, part in enumerate([pages[:2], pages[2:]]):
        (directory := tmp_path / f"content/part-0000{number}").mkdir(parents=True)
        data = sequence_file(part, value="org.apache.nutch.protocol.Content", codec="DefaultCodec")
        (directory / "data").write_bytes(data)
        index = sequence_file([(text("u1"), bytes(8))], value=IO + "LongWritable")
        (directory / "index").write_bytes(index)
    assert rows(tagmill, "content", "--html", "-c", "$key,//title") == [
        [f"u{n}", "Ça ira"] for n in range(1, 5)
    ]


@pytest.mark.parametrize("blocks", [False, True])
def test_damage_costs_only_what_lies_before_the_next_sync_mark(tagmill, tmp_path, blocks):
    whole = sequence_file(pairs_of(TABLE), codec="DefaultCodec", blocks=blocks)
    second = whole.index(SYNC, whole.index(SYNC) + 1) if blocks else whole.index(SYNC)
    (tmp_path / "in").write_bytes(whole[: second + 5] + b"?" + whole[second + 6:])
    assert f"at byte {second}" in run_at_every_size(tagmill, "in", sizes=SIZES, status=1).err
    done = run_at_every_size(tagmill, "in", "-f", "jsonl", "--bad-records", "skip", sizes=SIZES)
    assert [list(row.values()) for row in json_lines(done.out)] == TABLE[:7] + TABLE[14:]
    assert [line["offset"] for line in json_lines(done.err)] == [second]


def test_checksums_are_verified(tagmill, tmp_path):
    stored = sequence_file(pairs_of(TABLE[1:2]), codec="DefaultCodec")[: -len(SYNC)]
    (tmp_path / "in").write_bytes(stored[:-1] + bytes([stored[-1] ^ 1]))
    assert "damaged" in tagmill("run", "in", status=1).err


def test_a_file_that_is_cut_off(tagmill, tmp_path):
    (tmp_path / "in").write_bytes(sequence_file(pairs_of(TABLE))[: -len(SYNC) - 1])
    assert "cut off" in run_at_every_size(tagmill, "in", sizes=SIZES, status=1).err
    assert rows(tagmill, "in", "--allow-truncated", sizes=SIZES) == TABLE[:-1]


def test_refusals_name_their_cause(tagmill, tmp_path):
    (tmp_path / "lzo").write_bytes(sequence_file([], codec="LzoCodec"))
    assert "LzoCodec" in tagmill("run", "lzo", status=1).err
    blanks = pairs_of([["k", " " * 10**6]])
    (tmp_path / "bomb").write_bytes(sequence_file(blanks, codec="GzipCodec"))
    assert "--max-record-size" in tagmill("run", "bomb", "--max-record-size", "9K", status=1).err
    (tmp_path / "x.xml").write_text("<r>text</r>")
    assert "no SequenceFile" in tagmill("run", "bomb", "x.xml", status=1).err
