import json
import os
import re
import struct
import subprocess
from io import BytesIO

import pytest

import regscore
from support import COMMAND, ROOT, TEST, examples, run_examples


@pytest.fixture(autouse=True)
def beside_the_data(tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(ROOT / "data")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", ["python.md", "states.md"])
def test_python_examples(page):
    run_examples([block for block in examples(page, "pycon") if "regscore.spark" not in block])


@pytest.mark.parametrize("page", ["columns.md", "labels.md", "metrics.md", "models.md", "slices.md"])
def test_commands_on_the_sample_data_run(page, monkeypatch):
    monkeypatch.setenv("PATH", str(COMMAND.parent), prepend=os.pathsep)
    commands = re.findall(r"^    (regscore data/.*)", (ROOT / "docs" / page).read_text(), re.M)
    assert commands
    subprocess.run(["sh", "-ec", "\n".join(commands)], check=True, capture_output=True)


def test_the_readme_shows_real_answers():
    blocks = examples("../README.md", "console")
    assert len(blocks) == 4
    for command, *lines in (block.splitlines() for block in blocks):
        printed = subprocess.check_output([COMMAND, *command.split()[2:]], text=True).splitlines()
        assert [line for line in printed if line in lines] == lines


def test_the_notebook_runs_to_its_gate():
    cells = json.loads((ROOT / "docs/tour.ipynb").read_text())["cells"]
    names = {}
    for cell in cells:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert list(names["ranking"]["predicted"]) == ["boosted", "ridge"]
    assert any("stops" in " ".join(where) or "km" in " ".join(where) for where in names["slices"]["where"])
    assert names["gated"].gates_held


def test_shell_examples(monkeypatch):
    monkeypatch.setenv("PATH", str(COMMAND.parent), prepend=os.pathsep)
    subprocess.run(["sh", "-ec", "".join(examples("states.md", "sh"))], check=True)
    assert regscore.merge("both.state").verdicts[0]["kind"] == "overfitting"


def decode(kind, stream, records):
    def part(kind):
        return decode(kind, stream, records)

    if kind.startswith("[") and kind.endswith("]"):
        return [part(kind[1:-1]) for _ in range(part("uint"))]
    if kind.endswith("?"):
        return part(kind[:-1]) if part("bool") else None
    match kind.split("*"):
        case [item, count]:
            return [part(item) for _ in range(int(count))]
        case ["uint"]:
            byte = stream.read(1)[0]
            return byte if byte < 128 else byte - 128 + 128 * part("uint")
        case ["byte"]:
            return stream.read(1)[0]
        case ["bool"]:
            return [False, True][stream.read(1)[0]]
        case ["f64"]:
            return struct.unpack("<d", stream.read(8))[0]
        case ["text"]:
            return stream.read(part("uint")).decode()
        case ["Loss"]:
            return (tag := part("uint")), part("f64") if 2 <= tag <= 4 else part(
                "f64*2"
            ) if tag == 8 else None
    return {name: part(field) for name, field in records[kind]}


def read_sections(stream, records):
    sections = {}
    while stream.tell() < len(stream.getvalue()) - 8:
        tag, content = decode("text", stream, records), BytesIO(stream.read(decode("uint", stream, records)))
        sections[tag] = decode(tag, content, records)
        assert not content.read(), tag
    return sections


def test_the_documented_format_reads_a_state_with_every_part():
    grammar = re.findall(r"^(\w+) += (.*(?:\n .*)*)", examples("states.md", "text")[0], re.M)
    records = {name: [field.split(":") for field in fields.split()] for name, fields in grammar}
    options = {
        "metrics": "smape,huber:9,d2_tweedie:1,median_ae,spearman,d2_absolute",
        "residuals": True,
        "worst": 2,
        "show": "id",
    }
    report = regscore.evaluate(
        TEST,
        labels=TEST,
        on="id",
        predicted=["y_pred", "y_linear"],
        by="cut",
        features=3,
        quantile={"y_linear - id": 0.1},
        group="clarity",
        where="id>=0",
        save="s",
        **options,
    )
    with open("s", "rb") as file:
        stream = BytesIO(file.read())
    assert stream.read(13) == b"\x89regscore\x02\0\0\0"
    state = read_sections(stream, records)
    assert set(state) == {name for name in records if name.islower()} - {"actuals", "model_values"}
    moments, optional = state["scores"]["sums"][1]["moments"], state["metrics"]["sums"][1]
    assert sum(moments["absolute_error"].values()) / 2000 == pytest.approx(report.results[1].mae)
    assert {loss["loss"] for loss in optional["losses"]} == {(4, 1), (3, 9), (0, None)}
    assert sum(state["residuals"]["sums"][1]["bins"]["sums"][4::7]) == 2000
    assert sum(state["density"]["sums"][1]["rows"]) == len(optional["median"]["errors"]) == 2000
    assert state["worst"]["rows"][1][0]["row"] == report.results[1].worst[0]["row"]
    assert (state["choices"]["features"], state["unmatched"]) == ([3], {"predictions": 0, "labels": 0})

    regscore.evaluate(TEST, save="s")
    with open("s", "rb") as file:
        state = read_sections(BytesIO(file.read()[13:]), records)
    assert state["actuals"]["inputs"][0][0]["actuals"]["rows"] == 2000
