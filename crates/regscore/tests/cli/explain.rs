//! Weak slices: found where they were planted, and given back exactly.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

#[derive(Clone, Copy)]
struct Trip {
    km: f64,
    vehicle: &'static str,
    day: u32,
    /// Uniform from −1 to 1.
    noise: f64,
}

/// `extra` gives the columns named in `more`, from a trip and its actual.
fn trips(error: impl Fn(Trip) -> f64, more: &str, extra: impl Fn(Trip, f64) -> String) -> String {
    let mut random = fastrand::Rng::with_seed(4);
    let mut text = format!("id,km,vehicle,day,y_true,y_pred{more}\n");
    for id in 0..4000 {
        let vehicle = ["bike", "car", "van", "\"<b>, \"\"x\"\"\""][random.usize(..4)];
        let trip = Trip {
            km: random.u32(..100).into(),
            vehicle,
            day: random.u32(1..29),
            noise: 2.0 * random.f64() - 1.0,
        };
        let predicted = 20.0 + 40.0 * random.f64();
        let (actual, Trip { km, day, .. }) = (predicted + error(trip), trip);
        text +=
            &format!("{id},{km},{vehicle},2025-02-{day:02},{actual},{predicted}{}\n", extra(trip, actual));
    }
    text
}

fn weak_where(is_weak: impl Fn(Trip) -> bool) -> String {
    trips(|trip| trip.noise * if is_weak(trip) { 4.0 } else { 1.0 }, "", |_, _| String::new())
}

fn slices(sandbox: &Sandbox, arguments: &str) -> Vec<Value> {
    let report = sandbox.report(&format!("{arguments} --explain"));
    report["results"].as_array().unwrap().last().unwrap()["slices"].as_array().unwrap().clone()
}

/// The only slice has these conditions, and they give its figures.
#[track_caller]
fn assert_finds(sandbox: &Sandbox, arguments: &str, kind: &str, conditions: &[&str]) {
    let [slice] = &slices(sandbox, arguments)[..] else { panic!("{:#?}", slices(sandbox, arguments)) };
    let mut found: Vec<_> =
        slice["where"].as_array().unwrap().iter().map(|text| text.as_str().unwrap()).collect();
    found.sort_unstable();
    assert_eq!((&slice["kind"], &found[..]), (&json!(kind), conditions));
    let mut command = sandbox.command(&format!("{arguments} --format json"));
    let printed = command.args(found.iter().map(|text| format!("--where={text}"))).output().unwrap().stdout;
    let report: Value = serde_json::from_slice(&printed).unwrap();
    let alone = report["results"].as_array().unwrap().last().unwrap();
    assert_eq!(alone["rows"], slice["rows"]);
    for (key, value) in slice["metrics"].as_object().unwrap() {
        assert!((alone["metrics"][key].as_f64().unwrap() - value.as_f64().unwrap()).abs() < 1e-12, "{key}");
    }
}

fn of(text: &str) -> Sandbox {
    Sandbox::with(&[("p.csv", text)])
}

#[test]
fn ranges_values_dates_and_pairs() {
    assert_finds(&of(&weak_where(|trip| trip.km >= 80.0)), "p.csv", "error", &["km>=80"]);
    assert_finds(
        &of(&weak_where(|trip| trip.vehicle.contains('<'))),
        "p.csv",
        "error",
        &[r#"vehicle="<b>, ""x""""#],
    );
    let week = weak_where(|trip| (10..17).contains(&trip.day));
    assert_finds(&of(&week), "p.csv", "error", &["day<2025-02-17", "day>=2025-02-10"]);
    let both = weak_where(|trip| trip.km < 30.0 && trip.vehicle == "van");
    assert_finds(&of(&both), "p.csv", "error", &["km<30", "vehicle=van"]);
}

#[test]
fn a_bias_and_missing_values() {
    let biased = trips(|trip| trip.noise + f64::from(trip.vehicle == "car"), "", |_, _| String::new());
    assert_finds(&of(&biased), "p.csv", "bias", &["vehicle=car"]);
    let is_late = |trip: Trip| (trip.km as u32 + trip.day).is_multiple_of(9);
    let load = |trip: Trip, _| if is_late(trip) { ",".into() } else { format!(",{}", trip.km % 7.0) };
    let gaps = trips(|trip| trip.noise * if is_late(trip) { 4.0 } else { 1.0 }, ",load", load);
    assert_finds(&of(&gaps), "p.csv", "error", &["load=(null)"]);
}

#[test]
fn with_weights_filters_labels_and_sets() {
    let error = |trip: Trip| trip.noise * if trip.km >= 80.0 { 4.0 } else { 1.0 };
    let sandbox = of(&trips(error, ",w", |trip, _| format!(",{}", 1 + trip.day % 3)));
    assert_finds(&sandbox, "p.csv -w w", "error", &["km>=80"]);
    assert_finds(&sandbox, "p.csv --where vehicle=car,van", "error", &["km>=80", "vehicle=car,van"]);

    let text = String::from_utf8(sandbox.read("p.csv")).unwrap();
    let predicted =
        |line: &str| format!("{},{}\n", line.split(',').next().unwrap(), line.rsplit(',').nth(1).unwrap());
    sandbox.write("entry.csv", text.lines().map(predicted).collect::<String>());
    sandbox.write("solution.csv", text.replacen("y_pred", "old_pred", 1));
    assert_finds(&sandbox, "entry.csv --labels solution.csv --on id", "error", &["km>=80"]);

    sandbox.write("fit.csv", weak_where(|trip| trip.km < 10.0));
    assert_finds(&sandbox, "--train fit.csv --test p.csv", "error", &["km>=80"]);
    assert_eq!(sandbox.report("--train fit.csv --test p.csv --explain")["results"][0].get("slices"), None);
}

#[test]
fn where_a_model_is_worse_than_its_baseline() {
    let old = |trip: Trip, actual: f64| {
        format!(",{}", actual - trip.noise * if trip.vehicle == "van" { 0.5 } else { 1.3 })
    };
    assert_finds(
        &of(&trips(|trip| trip.noise, ",old", old)),
        "p.csv -p old -p y_pred",
        "regression",
        &["vehicle=van"],
    );
}

#[test]
fn what_follows_from_the_actuals_is_no_feature() {
    let leaks = |trip: Trip, actual: f64| {
        format!(",{},{},{}", trip.noise.abs(), actual.ln(), (actual / 10.0).floor())
    };
    let report = of(&trips(|trip| trip.noise, ",miss,scaled,band", leaks)).report("p.csv --explain");
    assert_eq!(
        (&report["searched"], &report["results"][0]["slices"]),
        (&json!(["km", "vehicle", "day"]), &json!([]))
    );
}

#[test]
fn a_horizon_and_what_settles_the_actuals_are_features() {
    let line = |row: u32| {
        format!(
            "{0},{1},{2},{3}\n",
            row % 7,
            row % 3,
            f64::from(10 * (row % 3)) + f64::from(row).sin(),
            10 * (row % 3)
        )
    };
    let sandbox =
        of(&format!("prediction_horizon,tier,y_true,y_pred\n{}", (0..300).map(line).collect::<String>()));
    assert_eq!(sandbox.report("p.csv --explain")["searched"], json!(["prediction_horizon", "tier"]));
}

#[test]
fn an_error_among_the_labels_is_no_feature() {
    let text = trips(|trip| trip.noise, ",miss", |trip, _| format!(",{}", trip.noise.abs()));
    let sandbox = Sandbox::with(&[
        ("p.csv", &text.replacen("y_true", "a", 1).replacen("miss", "b", 1)),
        ("l.csv", &text),
    ]);
    let report = sandbox.report("p.csv --labels l.csv --on id -y y_true -p y_pred --explain");
    assert!(report["not_features"].as_array().unwrap().contains(&json!("miss")));
}

#[test]
fn a_column_that_starts_empty_and_most_values_of_another() {
    let row = std::cell::Cell::new(0);
    let late =
        |trip: Trip, _| if row.replace(row.get() + 1) < 2000 { ",".into() } else { format!(",{}", trip.km) };
    let text = trips(
        |trip| trip.noise * if trip.km >= 80.0 && row.get() >= 2000 { 4.0 } else { 1.0 },
        ",load",
        late,
    );
    assert_finds(&of(&text), "p.csv", "error", &["load>=80"]);
    let most = weak_where(|trip| !trip.vehicle.contains('<'));
    assert_finds(&of(&most), "p.csv", "error", &["vehicle=bike,car,van"]);
}

#[test]
fn named_features_may_be_functions_and_must_exist() {
    let sandbox = of(&weak_where(|trip| trip.km >= 80.0));
    let report = sandbox.report("p.csv --explain=weekday(day),bins(km,50,80),ve*");
    assert_eq!(report["searched"], json!(["weekday(day)", "bins(km,50,80)", "vehicle"]));
    sandbox.refuses("p.csv --explain km", &["--explain=km"]);
    sandbox.refuses("p.csv --explain=kms", &["kms", "km"]);
}

#[test]
fn a_pipe_gives_single_features_and_says_so() {
    let ran = of(&weak_where(|trip| trip.km >= 80.0)).shell("cat p.csv | $REGSCORE - --explain");
    assert!(ran.stdout.contains("--where 'km>=80'") && ran.stdout.contains("only once"), "{}", ran.stdout);
}

#[test]
fn a_bad_cell_in_a_feature_stops_nothing() {
    let sandbox = of(&(weak_where(|trip| trip.vehicle == "van") + "4000,far,car,2025-02-01,30,30\n"));
    assert_finds(&sandbox, "p.csv", "error", &["vehicle=van"]);
    assert!(sandbox.run("p.csv --explain").stdout.contains("Not searched"));
}

#[test]
fn csv_has_a_row_for_each_slice() {
    let printed = of(&weak_where(|trip| trip.km >= 80.0)).run("p.csv --explain --format csv").stdout;
    let last = printed.lines().last().unwrap();
    assert!(last.starts_with("slice,") && last.ends_with(",error,km>=80"), "{printed}");
}
