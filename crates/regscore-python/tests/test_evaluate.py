import inspect
import pickle
import re
import shutil

import polars as pl
import pytest

import regscore
from regscore import GateError, RegscoreError, evaluate
from regscore._options import EvaluateOptions, MergeOptions
from support import HOUSES, TEST, TRAIN, assert_same, command_report, run_command, with_keywords

OPTIONS = {
    "actual": "y_true",
    "predicted": ["y_pred", "y_linear"],
    "weight": "id",
    "features": [20, 19],
    "metrics": ["smape", "median_ae,rmsle"],
    "residuals": True,
    "worst": 3,
    "show": "id",
    "by": ("cut",),
    "min_rows": 5,
    "margin": 0.5,
    "require": ["rmse<=600", "r2>0.5"],
    "fail_on": "overfitting",
    "threads": 2,
}
FLAGS = (
    "-y y_true -p y_pred -p y_linear -w id -k 20 -k 19 -m smape,median_ae,rmsle --residuals --worst 3 "
    "--show id --by cut --min-rows 5 --margin 50% "
    "--require rmse<=600 --require r2>0.5 --fail-on overfitting"
)


@pytest.fixture(scope="module")
def report():
    return evaluate(train=TRAIN, test=str(TEST), **OPTIONS)


@pytest.mark.parametrize("format", ["json", "table", "csv", "markdown"])
def test_each_format_is_the_command_lines(report, format):
    ran = run_command("--train", TRAIN, "--test", TEST, *FLAGS.split(), "--format", format)
    assert ran.returncode == 1
    assert getattr(report, f"to_{format}")().replace("\r\n", "\n") == with_keywords(ran.stdout)


def test_the_page_is_the_command_lines(report, tmp_path):
    run_command("--train", TRAIN, "--test", TEST, *FLAGS.split(), "--html", tmp_path / "command.html")
    evaluate(train=TRAIN, test=TEST, **OPTIONS, html=tmp_path / "python.html")
    assert report.to_html() == (tmp_path / "python.html").read_text()
    assert report.to_html() == with_keywords((tmp_path / "command.html").read_text())


@pytest.mark.parametrize(
    ("function", "options", "arguments"),
    [(evaluate, EvaluateOptions, []), (regscore.merge, MergeOptions, ["merge"])],
)
def test_every_option_of_the_command_is_a_keyword(function, options, arguments):
    flags = re.findall(r"^ {2,6}(?:-\w, )?--([a-z-]+)", run_command(*arguments, "--help").stdout, re.M)
    keywords = {*options.__annotations__, *inspect.signature(function).parameters}
    assert {flag.replace("-", "_") for flag in flags} - keywords - {"version"} == {
        "format",
        "quiet",
        "verbose",
        "help",
    }


def test_paths_come_in_any_form_and_count_once():
    expected = command_report(TRAIN, TEST)
    for paths in [
        [TRAIN, bytes(TEST), str(TRAIN)],
        str(TEST.parent / "*.parquet"),
        TEST.parent.glob("*.parquet"),
    ]:
        assert evaluate(paths).to_dict() == expected
    assert [result.set for result in evaluate([TRAIN, TEST], no_split=True).results] == ["all"]


def test_text_and_set_options_reach_the_reader(tmp_path):
    path = tmp_path / "odd.csv"
    path.write_text("part:actual:predicted\na:fit:2,500:1,000\nb:new:1,000:NA\nc:new:4,000:1,000\n")
    options = {"delimiter": ":", "decimal": ",", "row_names": True, "skip_missing": True}
    report = evaluate(path, split="part", train_value="fit", **options)
    assert [(r.set, r.mae, r.skipped) for r in report.results] == [("fit", 1.5, 0), ("new", 3, 1)]
    assert report.verdicts[0]["set"] == "new"


def test_labels_may_be_a_frame_beside_a_file():
    labels = pl.read_parquet(TEST).select("id", truth="y_true").reverse()
    assert evaluate(TEST, labels=labels, on="id").result().metrics == evaluate(TEST).result().metrics
    assert evaluate(TEST, labels=labels[5:], on="id", skip_unmatched=True).result().rows == 1995


def test_a_failed_gate_raises_only_when_asked(report):
    assert not report.gates_held
    with pytest.raises(GateError, match="rmse<=600: y_pred on test"):
        report.raise_for_gates()
    held = evaluate(HOUSES, require="mae<=15")
    held.raise_for_gates()
    assert held.gates_held


def test_a_result_is_picked_by_set_and_model(report):
    assert report.result("test", "y_linear") is report.results[3]
    with pytest.raises(LookupError, match="2 results fit"):
        report.result("test")


def test_a_report_prints_plainly_and_escapes_data_in_a_notebook(report):
    assert str(report) + "\n" == report.to_table() != report.to_table(colour=True)
    frame = pl.DataFrame({"actual": [1, 2], "predicted": [2, 4], "key": ['"><script>', "b"]})
    for residuals, element in [(False, "<pre>"), (True, "<iframe")]:
        shown = evaluate(frame, by="key", residuals=residuals)._repr_html_()
        assert shown.startswith(element)
        assert shown.count("<") == 2


def test_a_pickled_report_is_whole(report, tmp_path):
    restored = pickle.loads(pickle.dumps(report))
    assert (restored.to_dict(), restored.to_html()) == (report.to_dict(), report.to_html())
    assert pickle.loads(pickle.dumps(report.results)) == report.results
    shutil.copy(HOUSES, tmp_path)
    (tmp_path / "empty.csv").touch()
    assert pickle.loads(pickle.dumps(evaluate(tmp_path))).to_dict()["notes"][0]["kind"] == "empty_file"


def test_saved_states_merge_in_python_and_on_the_command_line(tmp_path):
    frame, paths = pl.read_parquet(TEST), [tmp_path / "first.state", tmp_path / "second.state"]
    evaluate(frame[:700], by="cut", save=paths[0])
    evaluate(frame[700:], by="cut", save=paths[1])
    merged = regscore.merge(*paths, features=20).to_dict()
    assert_same(merged, evaluate(frame, by="cut", features=20).to_dict(), ignore=["files"])
    assert merged == regscore.merge(paths, features=20).to_dict() == command_report("merge", tmp_path, "-k20")
    with pytest.raises(RegscoreError, match="allow_repeats=True"):
        regscore.merge(paths[0], paths[0])
    assert regscore.merge(paths[0], paths[0], allow_repeats=True).result().rows == 1400


def test_file_errors_are_the_systems(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.csv"):
        evaluate(tmp_path / "absent.csv")
    with pytest.raises(OSError, match="written"):
        evaluate(HOUSES, save=tmp_path / "absent" / "houses.state")
    (tmp_path / "cut.parquet").write_bytes(TEST.read_bytes()[:5000])
    with pytest.raises(ValueError, match=r"cut\.parquet"):
        evaluate(tmp_path / "cut.parquet")
    with pytest.raises(RegscoreError, match="with save="):
        regscore.merge(HOUSES)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"predicted": "y_prd"}, RegscoreError, 'Did you mean "y_pred"'),
        ({"predicted": "a --worst b"}, RegscoreError, '"a --worst b"'),
        ({"show": "id"}, RegscoreError, r"Add worst=10\."),
        ({"metric": "adjusted_r2"}, RegscoreError, "Give features=N"),
        ({"require": "mape<5"}, RegscoreError, "require="),
        ({"fail_on": "overfitting"}, RegscoreError, "with train=, or name it with train_value="),
        ({"worst": -1}, RegscoreError, "worst= takes a whole number, 0 or more, not -1"),
        ({"threads": 0}, RegscoreError, "threads=.*1 or more"),
        ({"margin": 5}, RegscoreError, "margin="),
        ({"split": "cut", "no_split": True}, RegscoreError, "not both"),
        ({"on": "id"}, RegscoreError, "labels="),
        ({"labels": TRAIN}, RegscoreError, "Add on=COL"),
        ({"labels": []}, RegscoreError, "labels is an empty list"),
        ({"by": [1]}, TypeError, "by= takes a string"),
        ({"residuals": "no"}, TypeError, "residuals= takes True or False"),
        ({"wieght": "id"}, TypeError, "Did you mean 'weight'"),
        ({"test": TEST}, TypeError, "either data"),
    ],
)
def test_bad_options_are_named_as_keywords(options, error, message):
    with pytest.raises(error, match=message):
        evaluate(TEST, **options)


def test_a_failed_guess_suggests_keywords():
    with pytest.raises(
        RegscoreError, match=r"as in: actual='y', predicted=\['old', 'it\\'s new'\]$"
    ) as caught:
        prices = [row * row % 37 for row in range(30)]
        models = {
            name: [y + step * (-1) ** y for y in prices] for name, step in [("old", 1), ("it's new", 2)]
        }
        evaluate(pl.DataFrame({"y": prices, **models}))
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
