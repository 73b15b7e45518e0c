"""Real servers on loopback, which check signatures: SeaweedFS for S3, and Azurite where it is installed."""

import base64
import contextlib
import json
import shutil
import socket
import subprocess
import time

import pyarrow.fs
import pyarrow.parquet as pq
import pytest

import regscore
from bucket import SECRET, aws_environment
from support import TEST

pytestmark = pytest.mark.servers


def free_ports(count):
    with contextlib.ExitStack() as held:
        return [
            held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


@contextlib.contextmanager
def running(command, port, connect):
    """Gives the file system that `connect` makes, with the bucket `lake` filled."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + 90
            while True:
                try:
                    socket.create_connection(("127.0.0.1", port)).close()
                    files = connect()
                    files.create_dir("lake")
                    pq.write_to_dataset(pq.read_table(TEST), "lake/t", ["cut"], filesystem=files)
                    break
                except OSError:
                    assert server.poll() is None
                    assert time.monotonic() < deadline
                    time.sleep(0.3)
            yield
        finally:
            server.kill()


def assert_scores(url):
    remote, local = (regscore.evaluate(data, where="cut=Very Good,Fair").result() for data in [url, TEST])
    assert remote.metrics == pytest.approx(local.metrics, rel=1e-12)


def test_seaweedfs(here, monkeypatch):
    identity = {
        "name": "a",
        "credentials": [{"accessKey": "dummy", "secretKey": SECRET}],
        "actions": ["Admin"],
    }
    (here / "keys.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{part}.port{kind}" for part in ["s3", "master", "volume", "filer"] for kind in ["", ".grpc"]]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = ["weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
    command += ["-s3", "-s3.port.iceberg=0", "-s3.config=keys.json", "-master.volumeSizeLimitMB=64"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    for name, value in aws_environment(endpoint).items():
        monkeypatch.setenv(name, value)
    keys = {"access_key": "dummy", "secret_key": SECRET, "region": "us-east-1"}

    def connect():
        return pyarrow.fs.S3FileSystem(endpoint_override=endpoint, allow_bucket_creation=True, **keys)

    with running(command, ports["s3.port"], connect):
        assert_scores("s3://lake/t")
        assert_scores("s3://lake/t/*/*.parquet")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
        with pytest.raises(PermissionError, match="SignatureDoesNotMatch"):
            regscore.evaluate("s3://lake/t")


@pytest.mark.skipif(not shutil.which("azurite-blob"), reason="needs Azurite")
def test_azurite(here, monkeypatch):
    (port,), key = free_ports(1), base64.b64encode(SECRET.encode()).decode()
    authority = f"127.0.0.1:{port}"
    environment = {
        "AZURITE_ACCOUNTS": f"dummy:{key}",
        "AZURE_STORAGE_ACCOUNT_NAME": "dummy",
        "AZURE_STORAGE_ACCOUNT_KEY": key,
        "AZURE_STORAGE_ENDPOINT": f"http://{authority}/dummy",
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    command = ["azurite-blob", "--blobPort", str(port), "--skipApiVersionCheck", "--disableTelemetry"]
    places = {
        f"{api}_storage_{part}": value
        for api in ["blob", "dfs"]
        for part, value in [("authority", authority), ("scheme", "http")]
    }
    with running(command, port, lambda: pyarrow.fs.AzureFileSystem("dummy", account_key=key, **places)):
        assert_scores("az://lake/t")
