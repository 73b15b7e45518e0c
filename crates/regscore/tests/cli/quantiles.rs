//! Predicted quantiles, the metrics that go by order, and the mean over targets.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, pick};

/// On an end, on the other, above, and crossed.
const BANDS: &str =
    "y_true,y_pred,q25,q75,w,g\n10,10,8,10,1,a\n20,21,20,26,1,a\n30,25,22,28,4,b\n40,41,43,39,2,b\n";

fn columns(sandbox: &Sandbox, arguments: &str) -> Value {
    let report = sandbox.report(arguments);
    let of_result = |result: &Value| {
        let levels = result["quantiles"]["levels"].as_array().into_iter().flatten();
        json!([result["predicted"], levels.map(|level| &level["column"]).collect::<Vec<_>>()])
    };
    report["results"].as_array().unwrap().iter().map(of_result).collect()
}

/// Sixty rows in which each column after the actual is so far from it, give or take up to 2.
fn file(header: &str, offsets: &[f64]) -> Sandbox {
    let row = |row: u32| {
        let cells =
            offsets.iter().map(|offset| format!(",{}", f64::from(row * 37 % 61 + row % 5) - 2.0 + offset));
        format!("{}{}\n", row * 37 % 61, cells.collect::<String>())
    };
    Sandbox::of(&format!("{header}\n{}", (0..60).map(row).collect::<String>()))
}

#[test]
fn every_score_by_hand() {
    let sandbox = Sandbox::of(BANDS);
    let result = &sandbox.report("a.csv --quantile q75=75% --quantile q25=0.25 --by g")["results"][0];
    let wanted = json!({
        "levels": [
            {"column": "q25", "level": 0.25, "pinball": 1.1875, "below": 0.5},
            {"column": "q75", "level": 0.75, "pinball": 0.9375, "below": 0.5},
        ],
        "intervals": [{"level": 0.5, "coverage": 0.5, "width": 2.5, "winkler": 8.5}],
        "mean_pinball": 1.0625,
        "crossed": 1,
    });
    assert_eq!(result["quantiles"], wanted);
    let fields = "by/g quantiles/intervals/0/coverage quantiles/intervals/0/winkler quantiles/crossed";
    assert_eq!(pick(&result["segments"], fields), json!([["b", 0.0, 13.0, 1], ["a", 1.0, 4.0, 0]]));
    let weighted = "quantiles/intervals/0/coverage quantiles/intervals/0/width quantiles/crossed";
    assert_eq!(sandbox.results("a.csv --quantile auto -w w", weighted), json!([[0.25, 3.0, 1]]));
}

#[test]
fn levels_and_rows_that_can_not_be_scored() {
    let sandbox = Sandbox::of(&format!("{BANDS}50,50,,60,1,a\n"));
    sandbox.refuses("a.csv --quantile q25=25", &["25 does not"]);
    sandbox.refuses("a.csv --quantile q25", &["q90=0.9"]);
    sandbox.refuses("a.csv --quantile q25=0.5 --quantile q75=0.5", &["both one model's 0.5 quantile"]);
    sandbox.refuses("a.csv --quantile auto", &["row 5", "q25", "missing"]);
    assert_eq!(sandbox.results("a.csv --quantile auto --skip-missing", "rows skipped"), json!([[4, 1]]));
    Sandbox::of("y_true,y_pred\n1,2\n")
        .refuses("a.csv --quantile auto", &["no column is named as a quantile"]);
}

#[test]
fn each_quantile_finds_its_model() {
    let nixtla = file(
        "y,ETS,ETS-lo-80,ETS-hi-80,Naive,Naive-lo-80,Naive-hi-80,Plain",
        &[0.0, -1.0, 1.0, 0.0, -5.0, 5.0, 0.0],
    );
    let (ets, naive) =
        (json!(["ETS", ["ETS-lo-80", "ETS-hi-80"]]), json!(["Naive", ["Naive-lo-80", "Naive-hi-80"]]));
    assert_eq!(columns(&nixtla, "a.csv --quantile auto"), json!([ets, naive]));
    assert_eq!(columns(&nixtla, "a.csv --quantile auto -p Plain -p Naive*"), json!([["Plain", []], naive]));
    nixtla.refuses("a.csv --quantile auto -p Plain", &["ETS-lo-80", "not of what is scored"]);

    let named = file("y,old,new,new_low,new_high", &[0.0, 0.0, -1.0, 1.0]);
    let both = "a.csv -p old -p new --quantile new_low=0.1 --quantile new_high=0.9";
    assert_eq!(columns(&named, both), json!([["old", []], ["new", ["new_low", "new_high"]]]));
    let of_target = file("price,price_q10,price_q50,price_q90", &[-1.0, 0.0, 1.0]);
    assert_eq!(columns(&of_target, "a.csv -y price --quantile auto")[0][0], "price_q50");
}

#[test]
fn a_quantile_never_goes_to_another_model_or_comes_from_a_feature() {
    for (header, arguments, wanted) in [
        (
            "y,lgb_pred,xgb_pred,xgb_q10,xgb_q90",
            "-p lgb_pred -p xgb_pred --quantile auto",
            json!([["lgb_pred", []], ["xgb_pred", ["xgb_q10", "xgb_q90"]]]),
        ),
        (
            "y,lgb,xgb,q10_xgb,q90_xgb",
            "-p lgb -p xgb --quantile q10_xgb=0.1 --quantile q90_xgb=0.9",
            json!([["lgb", []], ["xgb", ["q10_xgb", "q90_xgb"]]]),
        ),
        (
            "y,y_pred,y_pred_v2,v2_q10,v2_q90",
            "-p y_pred* --quantile auto",
            json!([["y_pred", []], ["y_pred_v2", ["v2_q10", "v2_q90"]]]),
        ),
        (
            "y,pred_lgb,pred_xgb,lgb_q10,xgb_q90",
            "--quantile auto",
            json!([["pred_lgb", ["lgb_q10"]], ["pred_xgb", ["xgb_q90"]]]),
        ),
        ("y,y_pred,A,A_q10,A_q90", "--quantile auto", json!([["y_pred", []], ["A", ["A_q10", "A_q90"]]])),
        ("y,mean,p50,p10,p90", "--quantile auto", json!([["mean", ["p10", "p50", "p90"]]])),
        ("y,y_pred,latency_p99,q10,q90", "--quantile auto", json!([["y_pred", ["q10", "q90"]]])),
        ("y,q50,price,price_p25,price_p75", "--quantile auto", json!([["q50", ["q50"]]])),
    ] {
        assert_eq!(
            columns(&file(header, &[0.0, 0.5, -1.0, 1.0]), &format!("a.csv {arguments}")),
            wanted,
            "{header}"
        );
    }
    file("y,y_pred,lgb_q10,xgb_q90", &[0.0, -1.0, 1.0])
        .refuses("a.csv --quantile auto", &["lgb_q10", "whose"]);
    file("y,a,b,c_q10", &[0.0, 0.5, -1.0]).refuses("a.csv -p a -p b --quantile auto", &["c_q10", "whose"]);
}

#[test]
fn a_model_of_quantiles_alone_is_not_judged_as_a_point() {
    let sandbox = file("y,A,A_q10,A_q90,B_q05,B_q95", &[0.0, -30.0, 30.0, -40.0, 40.0]);
    let report = sandbox.report("a.csv --quantile auto");
    assert_eq!((&report["ranking"], &report["comparisons"]), (&json!([]), &json!([])));
    sandbox.refuses("a.csv --quantile auto --baseline A --require mean_pinball<=baseline", &["other levels"]);
    sandbox.write("b.csv", sandbox.read("a.csv"));
    let verdicts = &sandbox.report("--train a.csv --test b.csv --quantile auto --allow-repeats")["verdicts"];
    assert_eq!(verdicts[1]["kind"], "no_gap");
}

#[test]
fn a_quantile_is_no_rival_of_a_point_and_is_not_biased() {
    let sandbox = file("y_true,y_pred,q50,q90", &[0.0, 3.0, 9.0]);
    assert_eq!(
        columns(&sandbox, "a.csv -p y_pred -p q90 --quantile auto"),
        json!([["y_pred", ["q50", "q90"]]])
    );
    for arguments in ["a.csv -p q50 -p q90 --quantile auto", "a.csv -p q90 --quantile q90=0.6"] {
        let report = sandbox.report(arguments);
        assert_eq!(
            pick(&report["results"][0]["findings"], "kind"),
            json!([["miscalibrated"]]),
            "{arguments}"
        );
        assert_eq!(report["ranking"], json!([]));
    }
    let alone = file("y_true,0.1,0.5,0.9", &[-1.0, 0.0, 1.0]);
    assert_eq!(columns(&alone, "a.csv --quantile auto"), json!([["0.5", ["0.1", "0.5", "0.9"]]]));
    alone.refuses("a.csv", &["--quantile auto"]);
    let ends = file("y_true,q10,q90", &[-1.0, 1.0]);
    assert_eq!(ends.report("a.csv --quantile auto --independent")["notes"][0]["kind"], "no_point_prediction");
}

#[test]
fn a_default_run_says_how_to_score_them() {
    let notes = |sandbox: &Sandbox| pick(&sandbox.report("a.csv")["notes"], "message");
    assert_eq!(
        notes(&Sandbox::of(BANDS)),
        json!([["q25 and q75 look like quantiles. Score them with --quantile auto."]])
    );
    assert_eq!(notes(&Sandbox::of(&BANDS.replace("q75", "q26"))), json!([]));
}

#[test]
fn gates() {
    let sandbox = Sandbox::of(BANDS);
    for (gate, status) in [
        ("coverage:50>=50%", 0),
        ("coverage:0.5>50%", 1),
        ("width:50<3", 0),
        ("winkler:50<=8", 1),
        ("crossed==0", 1),
        ("pinball:0.75==0.9375", 0),
        ("quantile_pinball:0.25==1.1875", 0),
        ("below:0.25<40%", 1),
        ("mean_pinball<1.1", 0),
        ("each(coverage:50)>=10%", 1),
        ("mean(winkler:50)<=8.5", 0),
    ] {
        let ran = sandbox.run(&format!("a.csv --quantile auto --by g --min-rows 1 --require {gate}"));
        assert_eq!(ran.status, Some(status), "{gate}: {}", ran.stderr);
    }
    sandbox.refuses("a.csv --quantile auto --require coverage:80>70%", &["no 80% interval", "50%"]);
    sandbox.refuses("a.csv --require coverage:50>70%", &["--quantile auto"]);
    sandbox.refuses("a.csv --fail-on miscalibrated", &["no quantiles"]);
}

#[test]
fn states_merge_to_the_whole_or_drop_them() {
    let lines: Vec<_> = BANDS.lines().collect();
    let part = |rows: [usize; 2]| [lines[0], lines[rows[0]], lines[rows[1]]].join("\n");
    let sandbox = Sandbox::with(&[("a.csv", &part([1, 3])), ("b.csv", &part([2, 4])), ("c.csv", BANDS)]);
    let options = "--quantile auto --by g --group g -m spearman,d2_absolute,within:1";
    for name in ["a", "b"] {
        sandbox.report(&format!("{name}.csv {options} --save {name}.state"));
    }
    let fields = "quantiles segments/0/quantiles metrics/spearman metrics/d2_absolute metrics/within:1";
    assert_eq!(
        sandbox.results("merge a.state b.state", fields),
        sandbox.results(&format!("c.csv {options}"), fields)
    );
    sandbox.report("b.csv --by g --save b.state");
    let merged = sandbox.report("merge a.state b.state");
    assert!(
        merged["results"][0].get("quantiles").is_none() && merged["notes"].to_string().contains("--quantile")
    );
}

#[test]
fn every_output_has_them() {
    let sandbox = file("y_true,y_pred,q10,q90,g", &[0.0, -0.5, 0.5, 0.0]);
    let table = sandbox.run("a.csv --quantile auto --by bins(g,30) --html a.html").stdout;
    for words in ["Coverage", "20.0%", "Miscalibrated", "In 80%"] {
        assert!(table.contains(words), "{words} is not in {table}");
    }
    assert!(String::from_utf8(sandbox.read("a.html")).unwrap().contains("Calibration of the quantiles"));
    assert!(sandbox.run("a.csv --quantile auto --format csv").stdout.contains("coverage:80,coverage:80_low"));
}

#[test]
fn a_share_within_meets_its_own_bound() {
    let sandbox = Sandbox::of(&format!("y_true,y_pred\n-100,-110\n{}", "100,111\n".repeat(9)));
    assert_eq!(
        sandbox.results("a.csv -m within:10%,within:11", "metrics/within:10% metrics/within:11"),
        json!([[0.1, 1.0]])
    );
    assert_eq!(sandbox.run("a.csv --require within:10%>=10%").status, Some(0));
    assert_eq!(
        Sandbox::of("y_true,y_pred\n-1,2\n1,3\n").results("a.csv -m kge", "undefined/kge"),
        json!([["zero_mean"]])
    );
}

#[test]
fn several_targets_have_a_mean() {
    let sandbox = Sandbox::of("a,b,p,q\n1,5,2,8\n3,5,2,2\n");
    let means = &sandbox.report("a.csv -y a -y b -p p -p q")["target_mean"];
    assert_eq!(
        pick(means, "predicted metrics/rmse undefined/r2"),
        json!([[["p", "q"], 2.0, "constant_target"]])
    );
    assert!(sandbox.run("a.csv -y a -y b -p p -p q").stdout.contains("Mean of 2 targets"));
    assert!(sandbox.report("a.csv -y a -p p -p q").get("target_mean").is_none());
}
