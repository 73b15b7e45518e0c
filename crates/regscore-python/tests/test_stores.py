"""Buckets and links, against a server that can be made to misbehave."""

import gzip
import json
import os
import signal
import subprocess
import threading
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import regscore
from bucket import SECRET
from regscore import RegscoreError
from support import COMMAND, run_command, run_python

ROWS = 200_000
PAIR = "y_true,y_pred\n1,2\n2,5\n"


def wide(seed=0):
    rng = np.random.default_rng(seed)
    y = rng.normal(50, 9, ROWS)
    features = {f"x{index}": rng.random(ROWS) for index in range(6)}
    return pa.table({"y_true": y, **features, "y_pred": y + rng.normal(size=ROWS)})


def write_wide(name="p.parquet", seed=0):
    pq.write_table(wide(seed), name, row_group_size=50_000, use_dictionary=False)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def metrics(data, **options):
    return [
        (result.set, result.rows, result.metrics) for result in regscore.evaluate(data, **options).results
    ]


def test_only_the_columns_in_use_are_fetched_in_few_requests(bucket):
    write_wide()
    for url in ["s3://lake/p.parquet", f"{bucket.url}/p.parquet"]:
        bucket.sent.clear()
        assert metrics(url) == metrics("p.parquet")
        assert sum(bucket.sent) < 1.1 * 16 * ROWS
        assert len(bucket.sent) <= 12


def test_every_streaming_format(bucket):
    table = wide().select(["y_true", "x0", "y_pred"])
    pyarrow.csv.write_csv(table, "p.csv")
    Path("p.csv.gz").write_bytes(gzip.compress(Path("p.csv").read_bytes(), 1))
    table.to_pandas().to_json("p.jsonl", orient="records", lines=True)
    for name, new in [("p.arrow", pa.ipc.new_file), ("p.arrows", pa.ipc.new_stream)]:
        with new(name, table.schema) as writer:
            writer.write_table(table, 30_000)
    for name in ["p.csv", "p.csv.gz", "p.jsonl", "p.arrow", "p.arrows"]:
        remote, local = (
            regscore.evaluate(path, worst=1, show="x0").result() for path in [f"s3://lake/{name}", name]
        )
        assert remote.metrics == pytest.approx(local.metrics, rel=1e-12), name
        assert remote.worst[0] | {"file": name} == local.worst[0]


def test_prefixes_globs_and_partitions(bucket):
    for part in range(50):
        name = f"out/split={'train' if part % 5 else 'test'}/day={part % 2}/part {part}.csv"
        write(name, f"y_true,y_pred\n{part},{part + 1}\n")
    write("out/_SUCCESS", "")
    write("outside/p.csv", PAIR)
    assert metrics("s3://lake/out") == metrics("out")
    assert regscore.evaluate("s3://lake/out/split=test/*/part*.csv").result().rows == 10
    bucket.sent.clear()
    assert regscore.evaluate("s3://lake/out/", where="day=1").result("test").rows == 5
    assert len(bucket.sent) < 30
    with pytest.raises(RegscoreError, match=r"s3://lake/absent.*no such object"):
        regscore.evaluate("s3://lake/absent")


def test_labels_baselines_and_states(bucket):
    write("p.csv", "id,y_pred\n1,2\n2,5\n")
    write("y.csv", "id,y_true\n2,3\n1,1\n")
    options = {"labels": f"{bucket.url}/y.csv", "on": "id"}
    assert regscore.evaluate("s3://lake/p.csv", save="last.state", **options).result().mae == 1.5
    assert regscore.merge("s3://lake/*.state").result().mae == 1.5
    assert regscore.evaluate(
        "p.csv", baseline="s3://lake/last.state", require="mae<=baseline", **options
    ).gates_held


def test_a_server_without_ranges(bucket):
    write_wide()
    bucket.gives_ranges = False
    assert metrics(f"{bucket.url}/p.parquet") == metrics("p.parquet")


def test_brief_faults_are_retried(bucket):
    write_wide()
    bucket.fault = lambda number, _: {1: 503, 3: 500, 6: "cut", 9: 429, 10: "cut"}.get(number)
    assert metrics("s3://lake/p.parquet") == metrics("p.parquet")


def test_a_refusal_names_its_cause_and_no_secret(bucket):
    write_wide()
    for first in [1, 7]:
        bucket.requests.clear()
        bucket.fault = lambda number, _, first=first: 403 if number >= first else None
        with pytest.raises(PermissionError, match=r"p\.parquet.*refused: 403") as refusal:
            regscore.evaluate("s3://lake/p.parquet")
        assert SECRET not in str(refusal.value)


def test_a_stall_is_no_damage(bucket, monkeypatch):
    write("p.csv", PAIR)
    monkeypatch.setenv("HTTP_READ_TIMEOUT", "50ms")
    bucket.fault = lambda *_: "stall"
    with pytest.raises(TimeoutError, match="stopped answering"):
        regscore.evaluate(f"{bucket.url}/p.csv")


def test_an_object_that_is_replaced(bucket):
    write_wide()
    write_wide("other", seed=1)
    once = threading.Lock()

    def replace(_, headers):
        if "If-Match" in headers and once.acquire(blocking=False):
            os.replace("other", "p.parquet")

    bucket.fault = replace
    with pytest.raises(RegscoreError, match="changed during the run"):
        regscore.evaluate("s3://lake/p.parquet")


def test_a_signature_is_never_repeated(bucket):
    write("p.csv", PAIR)
    url = f"{bucket.url}/p.csv?X-Amz-Signature=hush"
    said = run_command(url, "-v", "--worst", "1", "--html", "r.html", "--save", "s.state")
    assert said.returncode == 0
    texts = [said.stdout, said.stderr, Path("r.html").read_text(), Path("s.state").read_text("latin-1")]
    texts += [run_command(url, "-y", "absent").stderr, run_command("merge", url).stderr]
    bucket.fault = lambda *_: 403
    assert "hush" not in "".join([*texts, run_command(url).stderr])


def test_credentials_come_from_a_profile_or_are_not_sent(bucket, monkeypatch):
    write("p.csv", PAIR)
    for name in ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]:
        monkeypatch.delenv(name)
    write("config", "[profile work]\naws_access_key_id = of-work\naws_secret_access_key = dummy\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", "config")
    monkeypatch.setenv("AWS_PROFILE", "work")
    assert regscore.evaluate("s3://lake/p.csv").result().mae == 2
    assert all("of-work" in headers["Authorization"] for headers in bucket.requests)
    bucket.requests.clear()
    assert regscore.evaluate("s3://lake/p.csv", no_sign_request=True).result().mae == 2
    assert all("Authorization" not in headers for headers in bucket.requests)


def test_google_speaks_the_same_protocol(bucket, monkeypatch):
    write("out/p.csv", PAIR)
    account = {
        "gcs_base_url": bucket.url,
        "disable_oauth": True,
        "client_email": "",
        "private_key": "",
        "private_key_id": "",
    }
    monkeypatch.setenv("GOOGLE_SERVICE_ACCOUNT_KEY", json.dumps(account))
    assert regscore.evaluate("gs://lake/out").result().mae == 2


def test_ctrl_c_ends_a_wait(bucket):
    asked = threading.Event()
    bucket.fault = lambda *_: asked.set() or "stall"
    code = f"""
import os, signal, threading, regscore
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    regscore.evaluate("{bucket.url}/p.csv")
except KeyboardInterrupt:
    print("interrupted")
"""
    assert run_python(code) == "interrupted"
    # A wait that ran its course would have been retried.
    assert len(bucket.requests) <= 1
    asked.clear()
    command = subprocess.Popen(
        [COMMAND, f"{bucket.url}/p.csv"], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    assert asked.wait(60)
    command.send_signal(signal.SIGINT)
    assert command.wait(60) == -signal.SIGINT
