"""The status pages."""

import urllib.error

import pytest
from cluster import BROWSER, fetch
from lxml import html

pytest_plugins = "cluster"

MARKUP = "<script>alert(\"x\")</script> & {{id}} 'é'"


def test_a_job_is_shown_and_its_name_stays_text(cluster, tagmill, quick_job):
    tagmill("submit", *quick_job, "-c", "missing", "-o", "out", "-D", f"mapred.job.name={MARKUP}")
    front = html.fromstring(cluster.page("/"))
    (link,) = front.xpath("//h2[.='Completed Jobs']/following-sibling::table[1]//a/@href")
    details = html.fromstring(cluster.page(link))
    for page in (front, details):
        assert MARKUP in page.text_content() and not page.xpath("//script")
    assert all(tracker.name in front.text_content() for tracker in cluster.trackers)
    assert details.xpath("//td[.='Map input records']/following-sibling::td/text()") == ["100"]
    assert details.xpath("//td[starts-with(., 'attempt_')]")
    assert "missing" in details.xpath("string(//h2[.='Warnings']/following-sibling::pre)")
    job = cluster.job(link.rpartition("=")[2])["job"]
    assert (job["name"], job["state"], job["maps"]["progress"]) == (MARKUP, "SUCCEEDED", 1)


def test_a_failure_is_shown_even_if_it_is_not_utf8(cluster, tagmill, tmp_path):
    name = "caf\udce9<b>.xml"
    (tmp_path / name).write_text("<r><a></b></r>")
    job_id = cluster.detach(name, "-t", "r", "-c", "a", "-o", "out")
    tagmill("job", "-wait", job_id, status=1)
    assert "caf\ufffd<b>.xml" in cluster.job(job_id)["job"]["failure"]["text"]
    page = html.fromstring(cluster.page(f"/jobdetails.jsp?jobid={job_id}"))
    assert "<b>.xml" in page.xpath("string(//h2[.='Failure']/following-sibling::pre)")
    assert job_id in cluster.page("/jobtracker.jsp").partition("Failed Jobs")[2]


def test_running_work_is_shown(daemons, slow_job):
    daemons.start_jobtracker()
    tracker = daemons.start_tracker()
    job_id = daemons.detach(*slow_job, "-o", "out")
    attempt = daemons.freeze_attempt(tracker)
    assert attempt["id"] in fetch(tracker.url)
    assert job_id in daemons.page("/jobtracker.jsp").partition("Completed Jobs")[0]
    assert "RUNNING" in daemons.page(f"/jobdetails.jsp?jobid={job_id}")


def test_wrong_requests_get_an_error_page(daemons):
    daemons.start_jobtracker()
    for path, status in {
        "/jobdetails.jsp": 400,
        "/jobdetails.jsp?jobid=nonsense": 400,
        "/jobdetails.jsp?jobid=job_201312251617_0001": 404,
        "/%3Cscript%3E": 404,
    }.items():
        with pytest.raises(urllib.error.HTTPError) as refusal:
            daemons.page(path)
        assert refusal.value.code == status and b"<script" not in refusal.value.read()


def test_pages_may_load_only_their_own_style_sheet(daemons):
    with BROWSER.open(daemons.start_jobtracker().url) as response:
        assert response.headers["Content-Security-Policy"].startswith("default-src 'none';")
        (sheet,) = html.fromstring(response.read()).xpath("//link/@href")
    assert "color-scheme" in daemons.page(sheet)
