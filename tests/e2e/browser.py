"""Headless Chromium, which can reach nothing but this host."""

import contextlib
import os
import shutil


@contextlib.contextmanager
def chromium(profile, javascript=True):
    # Only the slow tests have Selenium.
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert program and driver, "no chromium or chromedriver: run scripts/install-deps.sh --all"
    options = webdriver.ChromeOptions()
    options.binary_location = program
    flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update --disable-dev-shm-usage
        --no-proxy-server --window-size=1280,900""".split()
    flags.append(f"--user-data-dir={profile}")
    flags.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    if os.geteuid() == 0:
        flags.append("--no-sandbox")  # it refuses to start as root otherwise
    for flag in flags:
        options.add_argument(flag)
    if not javascript:
        options.add_experimental_option(
            "prefs", {"profile.managed_default_content_settings.javascript": 2}
        )
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    browser = webdriver.Chrome(service=Service(driver), options=options)
    try:
        yield browser
    finally:
        browser.quit()
