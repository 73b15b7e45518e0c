"""A folder served on loopback: as the bucket `lake`, and by plain HTTP. It checks no signature."""

import contextlib
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit
from xml.sax.saxutils import escape

KEYS_A_PAGE = 20
SECRET = "dummy-secret"


class Bucket(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root, self.url = root, f"http://127.0.0.1:{self.server_port}"
        self.requests, self.sent, self.gives_ranges = [], [], True
        # Given a request's number and headers: a status to answer with, "cut", "stall" or None.
        self.fault = lambda number, headers: None
        self.closing = threading.Event()

    def environment(self):
        return aws_environment(self.url)

    def handle_error(self, request, client_address):
        """A client may hang up."""


def aws_environment(endpoint):
    """All of it is given, so that no client looks for anything elsewhere."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": "/dev/null",
        "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }


def tag_of(file):
    return f'"{file.stat().st_mtime_ns}-{file.stat().st_size}"'


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.requests.append(self.headers)
        self.fault = self.server.fault(len(self.server.requests), self.headers)
        url = urlsplit(self.path)
        file = self.server.root / unquote(url.path).removeprefix("/lake").lstrip("/")
        if self.fault == "stall":
            self.server.closing.wait()
        elif isinstance(self.fault, int):
            self.answer(self.fault, f"<Error><Code>Denied</Code>{escape(self.path)}</Error>".encode())
        elif "list-type" in url.query:
            self.list({name: values[0] for name, values in parse_qs(url.query).items()})
        elif file.is_file():
            self.send_file(file)
        else:
            self.answer(404)

    do_HEAD = do_GET

    def answer(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in [("Content-Length", str(len(body))), *headers]:
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.close_connection = self.fault == "cut"
            self.wfile.write(body[: len(body) // 2] if self.close_connection else body)

    def send_file(self, file):
        body, tag = file.read_bytes(), tag_of(file)
        headers = [("ETag", tag), ("Last-Modified", self.date_time_string(file.stat().st_mtime))]
        asked = re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers.get("Range", ""))
        if self.headers.get("If-Match", tag) != tag:
            return self.answer(412)
        if not (asked and self.server.gives_ranges):
            return self.answer(200, body, headers)
        first, last = asked.groups()
        span = (
            range(len(body))[int(first) : int(last or len(body)) + 1]
            if first
            else range(len(body))[-int(last) :]
        )
        if not span:
            return self.answer(416)
        self.server.sent.append(len(span))
        headers.append(("Content-Range", f"bytes {span[0]}-{span[-1]}/{len(body)}"))
        return self.answer(206, body[span.start : span.stop], headers)

    def list(self, query):
        root, after = self.server.root, query.get("continuation-token") or query.get("start-after", "")
        keys = sorted(file.relative_to(root).as_posix() for file in root.rglob("*") if file.is_file())
        keys = [key for key in keys if key.startswith(query.get("prefix", "")) and key > after]
        entries = [
            f"<Contents><Key>{escape(key)}</Key><Size>{(root / key).stat().st_size}</Size>"
            f"<LastModified>2025-01-01T00:00:00Z</LastModified><ETag>{tag_of(root / key)}</ETag></Contents>"
            for key in keys[:KEYS_A_PAGE]
        ]
        if len(keys) > KEYS_A_PAGE:
            entries.append(f"<NextContinuationToken>{escape(keys[KEYS_A_PAGE - 1])}</NextContinuationToken>")
        self.answer(200, f"<ListBucketResult>{''.join(entries)}</ListBucketResult>".encode())


@contextlib.contextmanager
def serving(root):
    with Bucket(root) as bucket:
        threading.Thread(target=bucket.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield bucket
        finally:
            bucket.closing.set()
            bucket.shutdown()
