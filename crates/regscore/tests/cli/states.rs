//! `--save` and `merge`.

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use crate::sandbox::Sandbox;

const JANUARY: &str = "y_true,y_pred,g,split\n1,2,a,train\n3,5,b,train\n5,1,a,test\n";
const FEBRUARY: &str = "y_true,y_pred,g,split\n7,4,a,test\n,1,b,test\n2,9,c,valid\n";

/// Both months, each saved with these options.
fn saved(options: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[("jan.csv", JANUARY), ("feb.csv", FEBRUARY)]);
    for month in ["jan", "feb"] {
        sandbox.report(&format!("{month}.csv --save {month}.state {options}"));
    }
    sandbox
}

#[test]
fn a_merge_gives_the_report_of_one_scan_with_the_data_gone() {
    let options = "--by g --worst 2 --show g --residuals -m median_ae";
    let sandbox = saved(options);
    let together = sandbox.report(&format!("jan.csv feb.csv -k 1 {options}"));
    ["jan.csv", "feb.csv"].iter().for_each(|name| std::fs::remove_file(sandbox.path(name)).unwrap());
    assert_eq!(sandbox.report("merge jan.state feb.state -k 1 --save both.state --html both.html"), together);
    assert_eq!(sandbox.report("merge both.state"), together);
    assert!(String::from_utf8(sandbox.read("both.html")).unwrap().contains("<svg"));
    assert_eq!(sandbox.run("merge both.state --require test.mae<3.5").status, Some(1));
}

#[test]
fn repeats_go_by_content_and_not_by_path() {
    let sandbox = saved("");
    sandbox.write("copy.csv", JANUARY);
    sandbox.report("copy.csv --save copy.state");
    sandbox.report("merge jan.state feb.state --save both.state");
    for states in ["jan.state jan.state", "jan.state copy.state", "both.state feb.state"] {
        sandbox.refuses(&format!("merge {states}"), &["the same content", "--allow-repeats"]);
    }
    assert_eq!(sandbox.results("merge jan.state copy.state --allow-repeats", "rows"), json!([[4], [2]]));
    sandbox.write("jan.csv", JANUARY.replace("5,1", "5,2"));
    sandbox.report("jan.csv --save rewritten.state");
    assert_eq!(sandbox.results("merge jan.state rewritten.state", "metrics/mae"), json!([[1.5], [3.5]]));
}

#[test]
fn other_settings_are_named() {
    let sandbox = saved("");
    for (options, named) in
        [("-w y_pred -p y_pred", "-w"), ("--where g=a", "--where"), ("-p exp(y_pred)", "exp(y_pred)")]
    {
        sandbox.report(&format!("feb.csv --save feb.state {options}"));
        sandbox.refuses(
            "merge jan.state feb.state",
            &["feb.state: it was saved with other settings than jan.state", named],
        );
    }
}

#[test]
fn what_only_some_states_hold_is_left_out_with_a_note() {
    let sandbox = saved("-m pinball:0.9");
    let fields = "rows metrics/pinball:0.9";
    let whole = sandbox.results("merge jan.state feb.state", fields);
    for (options, named) in [
        ("--by g", "--by"),
        ("--require smape<999%", "-m smape"),
        ("--html a.html", "--residuals"),
        ("--worst 1", "--worst"),
    ] {
        sandbox.report(&format!("feb.csv --save feb.state -m pinball:0.90 {options}"));
        assert_eq!(sandbox.results("merge jan.state feb.state", fields), whole);
        let notes = sandbox.report("merge jan.state feb.state")["notes"].to_string();
        assert!(notes.contains("not_in_every_state") && notes.contains(named), "{notes}");
    }
}

#[test]
fn a_running_total_may_replace_itself() {
    let sandbox = saved("");
    sandbox.report("merge jan.state --save total.state");
    let total = sandbox.report("merge total.state feb.state --save total.state");
    assert_eq!(total, sandbox.report("merge jan.state feb.state"));
    sandbox.refuses("merge total.state feb.state --save total.state", &["--allow-repeats"]);
    assert_eq!(sandbox.report("merge total.state"), total);
}

#[test]
fn a_merge_cannot_add_what_was_not_kept() {
    let sandbox = saved("");
    sandbox.refuses("merge jan.state --html a.html", &["--residuals"]);
    sandbox.refuses("merge jan.state --require smape<1%", &["without -m smape"]);
    sandbox.refuses("merge jan.state --fail-on funnel", &["without --residuals"]);
}

#[test]
fn a_damaged_state_is_refused() {
    let sandbox = saved("--by g");
    let whole = sandbox.read("jan.state");
    for at in (0..whole.len()).step_by(whole.len() / 12).chain([whole.len() - 1]) {
        let mut changed = whole.clone();
        changed[at] ^= 1;
        for bytes in [&changed, &whole[..at]] {
            sandbox.write("bad.state", bytes);
            sandbox.refuses("merge feb.state bad.state", &["bad.state", "damaged"]);
        }
    }
    sandbox.refuses("jan.state", &["regscore merge"]);
}

#[test]
fn a_state_from_a_newer_version_is_refused() {
    let sandbox = saved("");
    let mut bytes = sandbox.read("jan.state");
    bytes.truncate(bytes.len() - 8);
    bytes[b"\x89regscore".len()] += 1;
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    sandbox.write("new.state", bytes);
    sandbox.refuses("merge new.state", &["newer regscore", "Upgrade"]);
}

#[test]
fn the_same_values_paired_otherwise_are_no_repeat() {
    let opening = format!("y_true,y_pred\n{}", "1,1\n".repeat(5000));
    let sandbox = Sandbox::with(&[
        ("a.csv", &format!("{opening}1,1\n9,9\n")),
        ("b.csv", &format!("{opening}1,9\n9,1\n")),
    ]);
    ["a", "b"].iter().for_each(|name| _ = sandbox.report(&format!("{name}.csv --save {name}.state")));
    assert_eq!(sandbox.results("merge a.state b.state", "rows"), json!([[10_004]]));
}

/// The file was saved by format version 1 from `version-1.csv`, and must never be written again.
#[test]
fn a_version_1_state_opens_whole() {
    let options = "-y y -p old -p new -w w -k 2 --train-value fit --by shop --worst 3 --show id --residuals \
                   -m smape,rmsle,median_ae,pinball:0.9,huber:2,d2_tweedie:1.5";
    let sandbox = Sandbox::with(&[("version-1.csv", include_str!("version-1.csv"))]);
    sandbox.write("old.state", include_bytes!("version-1.state"));
    let mut scanned = sandbox.report(&format!("version-1.csv {options} --save new.state"));
    let mut old = sandbox.report("merge old.state --html old.html");
    assert_eq!(old["results"][0]["segments"][0]["undefined"]["smape"], "not_kept");
    assert_eq!(old["results"][0]["uncertainty"]["method"], "assumed_independent");
    // As the release that saved it gave them.
    assert_alike(&old["results"][2]["intervals"]["mae"], &json!([1.563493091221949, 2.639597368974973]));
    assert_alike(&old["comparisons"][3]["interval"], &json!([-7.507534858643368, -0.10374914135663582]));
    [&mut old, &mut scanned].into_iter().for_each(drop_what_version_1_lacks);
    assert_alike(&old, &scanned);
    assert!(String::from_utf8(sandbox.read("old.html")).unwrap().contains("Predicted against actual"));
    // Its fingerprints still mean the same, and its parts still meet today's.
    sandbox.refuses("merge old.state new.state", &["--allow-repeats"]);
    let doubled = sandbox.results("merge old.state new.state --allow-repeats", "set rows");
    assert_eq!(doubled, json!([["fit", 78], ["fit", 78], ["test", 80], ["test", 80]]));
}

/// The optional metrics of segments, and all that follows from the order of the rows.
fn drop_what_version_1_lacks(report: &mut Value) {
    report["notes"].take();
    for comparison in report["comparisons"].as_array_mut().unwrap() {
        ["interval", "outcome"].into_iter().for_each(|field| _ = comparison[field].take());
    }
    report["ranking"].take();
    let drop_from = |metrics: &mut Value| {
        metrics
            .as_object_mut()
            .unwrap()
            .retain(|key, _| !key.contains(':') && key != "smape" && key != "rmsle")
    };
    for result in report["results"].as_array_mut().unwrap() {
        ["intervals", "uncertainty"].into_iter().for_each(|field| _ = result[field].take());
        drop_from(&mut result["segment_average"]);
        for segment in result["segments"].as_array_mut().unwrap() {
            drop_from(&mut segment["metrics"]);
            drop_from(&mut segment["undefined"]);
        }
    }
}

/// Equal, but for the last digits, which depend on the processor's vector width.
fn assert_alike(found: &Value, wanted: &Value) {
    match (found, wanted) {
        (Value::Number(a), Value::Number(b)) => {
            let (a, b) = (a.as_f64().unwrap(), b.as_f64().unwrap());
            assert!((a - b).abs() <= 1e-10 * b.abs().max(1.0), "{a} is not {b}");
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).for_each(|(a, b)| assert_alike(a, b))
        }
        (Value::Object(a), Value::Object(b)) if a.len() == b.len() => {
            b.iter().for_each(|(key, b)| assert_alike(&a[key], b))
        }
        _ => assert_eq!(found, wanted),
    }
}
