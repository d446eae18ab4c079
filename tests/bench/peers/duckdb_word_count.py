"""Word count in DuckDB: duckdb_word_count.py INPUT OUTPUT THREADS"""

import sys

import duckdb

QUERY = r"""
COPY (
    SELECT word, count(*)
    FROM (
        SELECT unnest(string_split(line, ' ')) AS word
        FROM read_csv($source, columns={'line': 'TEXT'}, delim=E'\t', quote='', escape='',
                      auto_detect=false)
    )
    WHERE word <> '' GROUP BY word ORDER BY word
) TO $target (FORMAT csv, HEADER false, DELIMITER E'\t', QUOTE '', ESCAPE '')
"""

if __name__ == "__main__":
    source, target, threads = sys.argv[1:]
    duckdb.connect(config={"threads": threads}).execute(QUERY, {"source": source, "target": target})
