"""Working in a served page, for `full_size` to time: `python -m benchmarks.browsing review|view FOLDER`."""

import sys

import reasonav
from tests.support.browser import shown_frames, visiting

SAMPLES = 50

if __name__ == "__main__":
    command, folder = sys.argv[1:]
    with getattr(reasonav, command)(folder, port=0) as server, visiting(server.url) as page:
        page.wait_for_selector(".screen")
        page.keyboard.press("Escape")
        for _ in range(SAMPLES):
            shown_frames(page)
            page.keyboard.press("a" if command == "review" else "j")
        if command == "review":
            page.get_by_text(f"{SAMPLES} decisions saved").wait_for()
