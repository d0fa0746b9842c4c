"""Running a script on a page in a real, headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    *("--virtual-time-budget=60000", "--dump-dom"),
)
_PAGE = """<!doctype html><meta charset="utf-8"><body><pre id="result"></pre>{scripts}<script>
({function})({argument})
  .catch(error => ({{failure: String(error.stack ?? error)}}))
  .then(result => {{ document.body.replaceChildren(document.getElementById("result"));
                    document.body.firstChild.textContent = JSON.stringify(result); }});
</script>"""


def find_chromium():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)


def evaluate(chromium, folder, function, argument, *, scripts=()):
    """Call an async JavaScript function, after loading these script files, and give its result."""
    page = folder / "page.html"
    tags = "".join(f'<script src="{path.resolve().as_uri()}"></script>' for path in scripts)
    quoted = json.dumps(argument).replace("<", "\\u003c")
    page.write_text(_PAGE.format(scripts=tags, function=function, argument=quoted), "utf-8")
    # Chromium refuses to start as root with its sandbox on.
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    done = subprocess.run(
        [chromium, *_FLAGS, *as_root, f"--user-data-dir={folder / 'profile'}", page.as_uri()],
        capture_output=True,
        encoding="utf-8",
        timeout=240,
        check=True,
    )
    found = re.search(r'<pre id="result">(.+?)</pre>', done.stdout, re.DOTALL)
    assert found, done.stderr
    result = json.loads(html.unescape(found[1]))
    assert "failure" not in result, result["failure"]
    return result
