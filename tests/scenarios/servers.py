"""Servers for repositories, each started by its test on loopback: nginx, a proxy, S3, and one that misbehaves."""
import contextlib
import http.server
import json
import os
import shutil
import socket
import subprocess
import threading
import urllib.error
import urllib.request

import pytest

from harness import SOURCE, wait_until

SEARCH_PATH = f"{os.environ['PATH']}:/usr/sbin:{SOURCE}/build/tools/bin"
S3_KEY, S3_SECRET = "test-key", "test-secret"


def reserve_port(ws):
    """Bound for the rest of the test, so that no other gets it. A server that sets SO_REUSEADDR can listen on it."""
    reservation = socket.socket()
    ws.connections.append(reservation)
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    return reservation.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def start_server(ws, port, *command):
    with open(ws.top / "servers.log", "ab") as log:
        server = ws.start(*command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    wait_until(lambda: server.poll() is not None or is_listening(port), "a server to listen")
    assert server.poll() is None, (ws.top / "servers.log").read_text()


class Nginx:
    """Serves ws.top. `extra` goes into its server block. With `tls`, its certificate is from the CA in `ca`."""

    def __init__(self, ws, extra="", tls=False):
        self.folder = ws.top / f"nginx-{len(ws.children)}"
        self.folder.mkdir()
        self.ca = self.folder / "ca.pem"
        if tls:
            new = ["openssl", "req", "-x509", "-nodes", "-days", "2", "-newkey", "ec", "-pkeyopt",
                   "ec_paramgen_curve:P-256"]
            ws.execute(*new, "-subj", "/CN=Test CA", "-keyout", "ca.key", "-out", "ca.pem", cwd=self.folder)
            ws.execute(*new, "-subj", "/CN=server", "-CA", "ca.pem", "-CAkey", "ca.key", "-keyout", "key.pem", "-out",
                       "cert.pem", "-addext", "subjectAltName=IP:127.0.0.1", cwd=self.folder)
            extra += "ssl_certificate cert.pem; ssl_certificate_key key.pem;"
        self.port = reserve_port(ws)
        temporary = "".join(f"{kind}_temp_path t;" for kind in "client_body proxy fastcgi uwsgi scgi".split())
        (self.folder / "conf").write_text(f"""daemon off; master_process off; pid pid; events {{}}
            http {{ {temporary} log_format short '$status $body_bytes_sent $request_uri $remote_user';
            access_log log short;
            server {{ listen 127.0.0.1:{self.port} {"ssl http2" * tls}; root {ws.top}; {extra} }} }}""")
        nginx = shutil.which("nginx", path=SEARCH_PATH)
        start_server(ws, self.port, nginx, "-p", self.folder, "-c", "conf", "-e", "stderr")
        self.url = f"http{'s' * tls}://127.0.0.1:{self.port}"

    def requests(self):
        """(status, bytes, path, user) of those since the last call. Not with `tls`."""
        with contextlib.suppress(urllib.error.HTTPError):
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{self.url}/end-mark").close()
        log = self.folder / "log"
        wait_until(lambda: "/end-mark" in log.read_text())
        rows = [line.split() for line in log.read_text().splitlines()]
        log.write_text("")
        return [(int(status), int(size), path, user) for status, size, path, user in rows if path != "/end-mark"]


def start_proxy(ws):
    """tinyproxy, for the user "u" with the password "proxysecret". Gives its port; it logs to proxy.log."""
    port = reserve_port(ws)
    (ws.top / "proxy.conf").write_text(
        f"Port {port}\nListen 127.0.0.1\nAllow 127.0.0.1\nBasicAuth u proxysecret\nLogLevel Connect\n"
        f'Timeout 60\nLogFile "{ws.top}/proxy.log"\n')
    start_server(ws, port, "tinyproxy", "-d", "-c", ws.top / "proxy.conf")
    return port


def start_s3(ws):
    """SeaweedFS with the bucket "packs". Gives the AWS_* variables for it."""
    if not (weed := shutil.which("weed", path=SEARCH_PATH)):
        pytest.skip("SeaweedFS, the S3 server, is not installed; try: make deps test-slow")
    folder = ws.top / "s3"
    folder.mkdir()
    (folder / "users.json").write_text(json.dumps({"identities": [
        {"name": "test", "credentials": [{"accessKey": S3_KEY, "secretKey": S3_SECRET}],
         "actions": ["Admin", "Read", "Write", "List"]}]}))
    ports = {f"{part}.port{kind}": reserve_port(ws)
             for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")}
    start_server(
        ws, ports["s3.port"], weed, "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
        "-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=16", "-volume.max=20",
        "-volume.minFreeSpace=0", "-s3", f"-s3.config={folder}/users.json", "-s3.port.iceberg=0",
        f"-s3.localSocket={folder}/s3.sock", f"-filer.localSocket={folder}/filer.sock",
        *(f"-{name}={port}" for name, port in ports.items()))
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    wait_until(lambda: ws.execute(
        "curl", "-fsS", "-X", "PUT", "--aws-sigv4", "aws:amz:us-east-1:s3", "-u", f"{S3_KEY}:{S3_SECRET}", "-H",
        "x-amz-content-sha256: UNSIGNED-PAYLOAD", f"{endpoint}/packs", status=None).returncode == 0, "a bucket")
    return {"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": S3_KEY, "AWS_SECRET_ACCESS_KEY": S3_SECRET}


class FaultyServer(http.server.ThreadingHTTPServer):
    """Serves a folder, with single ranges. `fault(request, answer)` sends each answer: by default, whole."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), FaultyRequest)
        self.folder, self.url = folder, f"http://127.0.0.1:{self.server_port}"
        self.fault, self.obeys_ranges, self.seen, self.ending = None, True, [], threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *details):
        self.ending.set()
        self.shutdown()
        super().__exit__(*details)


class FaultyRequest(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        path, asked = self.server.folder / self.path[1:], self.headers["Range"]
        self.server.seen.append((self.path, asked))
        status, body = ("200 OK", path.read_bytes()) if path.is_file() else ("404 Not Found", b"")
        if asked and self.server.obeys_ranges:
            first, last = asked.removeprefix("bytes=").split("-")
            size, body = len(body), body[int(first):int(last) + 1 if last else None]
            status = f"206 Partial Content\r\nContent-Range: bytes {first}-{int(first) + len(body) - 1}/{size}"
        answer = f"HTTP/1.0 {status}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
        with contextlib.suppress(OSError):
            (self.server.fault or FaultyRequest.send)(self, answer)

    def send(self, data):
        self.wfile.write(data)

    def stall(self):
        self.server.ending.wait()
