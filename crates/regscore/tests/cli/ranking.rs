//! Which model wins: every layout, the ranking, baselines and groups.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, pick};

const ROWS: usize = 600;
/// Their errors share all but a factor, so only a paired test tells `close` from `best`.
const MODELS: [(&str, f64); 4] = [("weak", 2.0), ("best", 1.0), ("close", 1.03), ("twin", 1.0002)];

/// The id, the actual, and the error of `best`.
fn rows() -> Vec<(usize, f64, f64)> {
    let mut random = fastrand::Rng::with_seed(2);
    (0..ROWS).map(|id| (id, (random.f64() * 5000.0).round() / 100.0, random.f64() * 4.0 - 2.0)).collect()
}

fn lines(scale: f64, line: impl Fn(usize, f64, f64) -> String) -> Vec<String> {
    rows().into_iter().map(|(id, y, error)| line(id, y, y + scale * error) + "\n").collect()
}

fn scored(scale: f64) -> String {
    format!("id,y_true,y_pred\n{}", lines(scale, |id, y, p| format!("{id},{y},{p}")).concat())
}

fn every_layout() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    let wide = |(id, y, error): (usize, f64, f64)| {
        format!("{id},{y},{}\n", MODELS.map(|(_, scale)| (y + scale * error).to_string()).join(","))
    };
    sandbox.write(
        "wide.csv",
        format!("id,y_true,weak,best,close,twin\n{}", rows().into_iter().map(wide).collect::<String>()),
    );
    sandbox
        .write("solution.csv", format!("id,y_true\n{}", lines(0.0, |id, y, _| format!("{id},{y}")).concat()));
    let mut long = Vec::new();
    for (name, scale) in MODELS {
        long.extend(lines(scale, |id, y, p| format!("{name},{id},{y},{p}")));
        sandbox.write(&format!("scored/{name}_predictions.csv"), scored(scale));
        sandbox.write(
            &format!("entries/{name}.csv"),
            format!("id,y_pred\n{}", lines(scale, |id, _, p| format!("{id},{p}")).concat()),
        );
    }
    fastrand::Rng::with_seed(1).shuffle(&mut long);
    sandbox.write("long.csv", format!("model,id,y_true,y_pred\n{}", long.concat()));
    sandbox.write("first.csv", format!("model,id,y_true,y_pred\n{}", long[..1000].concat()));
    sandbox.write("second.csv", format!("model,id,y_true,y_pred\n{}", long[1000..].concat()));
    sandbox
}

fn standings(report: &Value) -> Value {
    pick(&report["ranking"][0]["models"], "predicted against_best")
}

#[test]
fn one_ranking_from_every_layout() {
    let sandbox = every_layout();
    for (name, _) in MODELS {
        sandbox.report(&format!("scored/{name}_predictions.csv --on id --save {name}.state"));
    }
    for arguments in [
        "wide.csv -p weak -p best -p close -p twin",
        "long.csv --model model --on id",
        "first.csv second.csv --model model --on id",
        "scored --model file --on id",
        "entries --model file --labels solution.csv --on id",
        "long.csv --model model --labels solution.csv --on id",
        "merge weak.state best.state close.state twin.state --model file",
    ] {
        for rank in ["rmse", "mae", "r2"] {
            let wanted =
                json!([["best", "best"], ["twin", "equivalent"], ["close", "worse"], ["weak", "worse"]]);
            assert_eq!(
                standings(&sandbox.report(&format!("{arguments} --rank {rank}"))),
                wanted,
                "{arguments} by {rank}"
            );
        }
    }
}

#[test]
fn without_an_id_the_test_is_unpaired_and_says_so() {
    let report = every_layout().report("scored --model file");
    let wanted =
        json!([["best", "best"], ["twin", "inconclusive"], ["close", "inconclusive"], ["weak", "worse"]]);
    assert_eq!(standings(&report), wanted);
    assert!(pick(&report["notes"], "kind").as_array().unwrap().contains(&json!(["unpaired"])));
}

#[test]
fn the_ranking_follows_any_metric() {
    let sandbox = every_layout();
    for rank in ["mape", "wape", "smape", "huber:1", "pinball:0.9"] {
        for layout in
            ["wide.csv -p weak -p best -p close", "long.csv --model model --on id --where model!=twin"]
        {
            let report = sandbox.report(&format!("{layout} --rank {rank}"));
            assert_eq!(standings(&report)[0], json!(["best", "best"]), "{layout} by {rank}");
            let compared = &pick(&report["comparisons"], "metric paired")[2];
            assert!(rank == "wape" || *compared == json!([rank, true]), "{compared}");
        }
    }
    let untested = sandbox.report("wide.csv -p weak -p best --rank max_error");
    assert_eq!(standings(&untested), json!([["best", "best"], ["weak", "inconclusive"]]));
    sandbox.refuses("wide.csv -p weak -p best --rank rsme", &["rmse"]);
    sandbox.refuses("wide.csv -p weak -p best --rank adjusted_r2", &["-k N"]);
}

#[test]
fn a_model_cannot_win_by_leaving_out_rows() {
    let sandbox = every_layout();
    let all = scored(0.5);
    sandbox.write("scored/sly_predictions.csv", all.lines().take(501).collect::<Vec<_>>().join("\n"));
    sandbox.refuses("scored --model file", &["600 rows, but \"sly\" has 500", "--skip-unmatched"]);
    assert_eq!(
        sandbox.report("scored --model file --skip-unmatched")["notes"]
            .to_string()
            .matches("other_rows")
            .count(),
        1
    );

    sandbox.write("scored/sly_predictions.csv", all.replacen("\n7,", "\n7000,", 1));
    sandbox.refuses("scored --model file --on id", &["\"sly\" has the same actuals under other ids"]);
    sandbox.write("entries/sly.csv", "id,y_pred\n1,2\n");
    sandbox.refuses(
        "entries --model file --labels solution.csv --on id",
        &["599 labels with no prediction from \"sly\""],
    );
}

#[test]
fn a_model_may_have_a_file_for_each_set_or_a_folder_of_parts() {
    let sandbox = Sandbox::with(&[]);
    for (name, scale) in [("forest", 1.0), ("ridge", 2.0)] {
        let text = scored(scale);
        let lines: Vec<_> = text.lines().collect();
        let halves = [lines[..301].join("\n"), [&lines[..1], &lines[301..]].concat().join("\n")];
        for (index, (set, half)) in ["train", "test"].into_iter().zip(halves).enumerate() {
            sandbox.write(&format!("sets/{name}_{set}.csv"), &half);
            sandbox.write(&format!("parts/{name}/part-0000{index}.csv"), &half);
        }
    }
    let wanted = json!([["train", "forest"], ["train", "ridge"], ["test", "forest"], ["test", "ridge"]]);
    assert_eq!(sandbox.results("sets --model file", "set predicted"), wanted);
    assert_eq!(
        sandbox.results("parts --model file", "predicted rows"),
        json!([["forest", 600], ["ridge", 600]])
    );
    assert!(sandbox.run("sets --model file").stdout.starts_with("Best on test: forest"));
}

#[test]
fn states_of_a_long_table_merge_into_its_report() {
    let sandbox = every_layout();
    for part in ["first", "second"] {
        sandbox.report(&format!(
            "{part}.csv --model model --on id --by bins(y_true,25) --skip-unmatched --save {part}.state"
        ));
    }
    let fields = "predicted rows segments/0/rows";
    assert_eq!(
        sandbox.results("merge first.state second.state", fields),
        sandbox.results("long.csv --model model --by bins(y_true,25)", fields)
    );
    assert_eq!(standings(&sandbox.report("merge first.state second.state"))[2], json!(["close", "worse"]));
    sandbox.refuses("merge first.state", &["don't have the same rows"]);
}

#[test]
fn gates_against_a_model() {
    let sandbox = every_layout();
    for (arguments, status) in [
        ("--baseline best --require mae<=baseline+2%", 1),
        ("--baseline best --require mae<=baseline+4%", 0),
        ("--baseline best --require r2>=baseline-0.01", 0),
        ("--baseline best --by bins(y_true,25) --require each(mae)<=baseline+2%", 1),
        ("--baseline best --by bins(y_true,25) --require mean(mae)<=baseline+4%", 0),
        ("--baseline best --fail-on worse", 1),
        ("--baseline close --fail-on worse", 0),
        ("--fail-on worse", 0),
        ("-p weak --baseline weak --require mae<1.2", 0),
        ("-p weak --require mae<1.2", 1),
    ] {
        assert_eq!(
            sandbox.run(&format!("wide.csv -p close -p best {arguments}")).status,
            Some(status),
            "{arguments}"
        );
    }
    let by_path = sandbox.report("scored --model file --baseline scored/weak_predictions.csv");
    assert_eq!(by_path["comparisons"][0]["baseline"], "weak");
    sandbox.refuses("wide.csv -p close -p best --baseline bset", &["Did you mean \"best\""]);
    sandbox.refuses("wide.csv -p best --require mae<=baseline+2%", &["--baseline"]);
    sandbox.refuses("wide.csv -p best --fail-on worse", &["--baseline"]);
}

#[test]
fn gates_against_an_earlier_state() {
    let sandbox = Sandbox::with(&[("old.csv", &scored(1.0)), ("new.csv", &scored(1.03))]);
    sandbox.report("old.csv --save old.state");
    let status = |gate: &str| sandbox.run(&format!("new.csv --baseline old.state {gate}")).status;
    let gates = ["--require rmse<=baseline+2%", "--require rmse<=baseline+4%", "--fail-on worse"];
    assert_eq!(gates.map(status), [Some(1), Some(0), Some(1)]);
    let comment = sandbox.run("new.csv --baseline old.state --fail-on worse --format markdown").stdout;
    assert!(comment.starts_with("### Gates failed") && comment.contains("(+3.0%)"), "{comment}");

    let easier = sandbox.run("new.csv --where id<300 --baseline old.state --format markdown");
    assert!(
        easier.stderr.contains("warning: The baseline has other rows: 600 against 300"),
        "{}",
        easier.stderr
    );
    sandbox.refuses("new.csv --by id --baseline old.state --require each(mae)<=baseline", &["the same --by"]);
    sandbox.refuses("--test new.csv --baseline old.state", &["no set called \"test\""]);
    sandbox.refuses("new.csv -y id --baseline old.state", &["its actuals are \"y_true\""]);
    sandbox.refuses("new.csv -w id --baseline old.state", &["no weights"]);
    sandbox.refuses("new.csv --baseline old.state --require smape<=baseline", &["saved without -m smape"]);
}

/// Twenty stores from `first`, each with an error of its own, in turns.
fn stores(first: usize, name: &str) -> String {
    let row = |row: usize| {
        format!("store number {},{},{}\n", first + row % 20, row * 37 % 101, row * 37 % 101 + row % 20)
    };
    format!("{name},y_true,y_pred\n{}", (0..400).map(row).collect::<String>())
}

#[test]
fn groups_widen_the_intervals_also_through_a_state() {
    let sandbox = Sandbox::with(&[("a.csv", &stores(0, "store")), ("cv.csv", &stores(0, "unique_id"))]);
    let worth =
        |arguments| sandbox.results(arguments, "uncertainty/independent_rows")[0][0].as_f64().unwrap();
    assert_eq!([worth("a.csv"), worth("cv.csv --independent")], [400.0; 2]);
    let grouped = worth("a.csv --group store --save a.state");
    assert!((10.0..25.0).contains(&grouped), "{grouped}");
    assert_eq!([worth("cv.csv"), worth("merge a.state")], [grouped; 2]);
    assert_eq!(worth("merge a.state --independent"), 400.0);
    sandbox.refuses("a.csv --group store --independent", &["not both"]);
}

#[test]
fn groups_that_are_also_in_training() {
    let sandbox = Sandbox::with(&[
        ("a.csv", &stores(0, "store")),
        ("b.csv", &stores(17, "store")),
        ("c.csv", &stores(20, "store")),
    ]);
    let overlap = json!([{"column": "store", "groups": 20, "in_training": 3, "approximate": false}]);
    assert_eq!(sandbox.report("--train a.csv --test b.csv --group store")["results"][1]["overlap"], overlap);
    let status =
        |test| sandbox.run(&format!("--train a.csv --test {test} --group store --fail-on overlap")).status;
    assert_eq!(["b.csv", "c.csv"].map(status), [Some(1), Some(0)]);

    sandbox.report("--train a.csv --group store --save a.state");
    sandbox.report("--test b.csv --group store --save b.state");
    assert_eq!(sandbox.report("merge a.state b.state")["results"][1]["overlap"], overlap);
    [("a.csv", 0), ("c.csv", 20)]
        .into_iter()
        .for_each(|(name, first)| sandbox.write(name, stores(first, "store") + ",5,6\n"));
    assert_eq!(status("c.csv"), Some(0), "a missing value is no shared group");
    sandbox.refuses("--train a.csv --test b.csv --fail-on overlap", &["--group"]);
}
