"""Third parties' dumps give their known counts at any split size, locally and on the cluster."""

import pytest
from splitting import rows

pytest_plugins = "cluster"

DUMPS = [
    ("smallwiki-latest-pages-articles.xml", "-t page", 2004),
    ("enwiktionary-20150224-pages-articles-multistream.xml.bz2", "-t page", 300),
    ("enwiktionary-20150224-pages-articles-multistream-index.txt.bz2", "--lines", 300),
    ("enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2", "-t page", 206),
    ("medline16n0902.xml.gz", "-t MedlineCitation", 604),
    ("dblp-sample.xml", "-t incollection,book", 1144 + 144),
    ("beatty.osm", "-t node,way,relation", 6624 + 344 + 8),
    ("Posts.xml", "-t row", 672),
    ("discogs_labels.xml", "-t label", 4),
    ("discogs_20200806_releases.xml.gz", "-t release", 1000),
    ("ipg130416.small.xml", "-t us-patent-grant", 25),
    ("science-rss1.rss", "-t item", 69),
    ("nutch-crawl_parse.seq", "", 2598),
    ("uncompressed.sequencefile", "", 2),
    ("record_compressed_gzip.sequencefile", "", 2),
    ("block_compressed_zlib.sequencefile", "", 2),
]


def job(data, name, options):
    """Reads all text, so that every reference and character is checked."""
    text = "string-length(.),$parent/@*" if options.startswith("-t") else "string-length($record)"
    return [data / name, *options.split(), "-c", f"$offset,$key,{text}"]


@pytest.mark.parametrize("name, options, count", DUMPS)
def test_locally(tagmill, data, name, options, count):
    assert len(rows(tagmill, *job(data, name, options), sizes=("64M", "4K", 300_001))) == count


@pytest.mark.slow
def test_on_the_cluster(tagmill, tmp_path, data, cluster):
    for name, options, count in DUMPS:
        expected = tagmill("run", *job(data, name, options), "-f", "jsonl").stdout
        assert expected.count(b"\n") == count
        for size in ("4K", 300_001):
            output = ["--split-size", size, "-o", "rows.jsonl", "--overwrite"]
            tagmill("submit", *job(data, name, options), *output)
            assert (tmp_path / "rows.jsonl").read_bytes() == expected, (name, size)
