"""Talking to a server of `review` or `view`, as its page does and as others might."""

import json
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit


def fetch(url, path, method="GET", body=None, **headers):
    """With the token that the address ends in, if it does."""
    headers = {"Authorization": f"Bearer {url.partition('#token=')[2]}"} | headers
    with closing(HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        return response.status, response.getheader("Content-Range"), response.read()


def ask(url, action, body, **headers):
    """The status, and the result or the refusal."""
    status, _, content = fetch(url, f"/api/{action}", "POST", json.dumps(body), **headers)
    return status, json.loads(content) if status == 200 else content.decode()


def page_data(text):
    return json.loads(
        text.partition('<script id="data" type="application/json">')[2].partition("</script>")[0]
    )


@contextmanager
def plain_server(folder):
    """What `python -m http.server` runs, which serves no byte ranges."""

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}"
        server.shutdown()
