//! What the page says and draws, and the sandbox.

use crate::sandbox::Sandbox;

fn csv(header: &str, rows: usize, line: impl Fn(usize, f64) -> String) -> Sandbox {
    let mut random = fastrand::Rng::with_seed(1);
    let lines: String = (0..rows).map(|row| line(row, 2.0 * random.f64() - 1.0) + "\n").collect();
    Sandbox::with(&[("p.csv", &format!("{header}\n{lines}"))])
}

fn page(sandbox: &Sandbox, arguments: &str) -> String {
    let ran = sandbox.run(&format!("{arguments} --html page.html"));
    assert_eq!(ran.status, Some(0), "{}", ran.stderr);
    String::from_utf8(sandbox.read("page.html")).unwrap()
}

/// The text of the first figure that has this title, and of each later one.
fn figures<'a>(page: &'a str, title: &str) -> Vec<&'a str> {
    page.split("<figure>").filter(|figure| figure.starts_with(&format!("<h3>{title}"))).collect()
}

#[test]
fn it_opens_with_plain_sentences_in_the_unit() {
    let error =
        |row: usize| if row % 100 >= 75 { 6.0 } else { 2.0 } * if row.is_multiple_of(3) { 1.0 } else { -1.0 };
    let sandbox = csv("km,y_true,y_pred", 2000, |row, noise| {
        format!("{},{},{}", row % 100, (50.0 * noise).round() + error(row), (50.0 * noise).round())
    });
    let page = page(&sandbox, "p.csv --explain --unit minutes --title <ETA>");
    for phrase in [
        "<h1>&#60;ETA&#62;</h1>",
        "On 2,000 rows, the model is off by 3.00 minutes on average",
        "weakest where km is at least 75 (25% of the rows), and is off by 6.00 minutes there.",
        "Error along km",
    ] {
        assert!(page.contains(phrase), "{phrase}");
    }
    assert!(!page.contains("<script"));
}

#[test]
fn dates_get_a_line_and_other_segments_bars() {
    let sandbox = csv("day,shop,y_true,y_pred", 900, |row, noise| {
        format!("2025-{:02}-01,s{},{noise},0", 1 + row % 9, row % 4)
    });
    for by in ["day", "month(day)", "week(day)"] {
        assert_eq!(figures(&page(&sandbox, &format!("p.csv --by {by}")), "Error over time").len(), 1, "{by}");
        assert!(sandbox.run(&format!("p.csv --by {by}")).stdout.contains(&format!("MAE over {by}")));
    }
    let page = page(&sandbox, "p.csv --by shop");
    assert_eq!(["Error over time", "Error by shop"].map(|title| figures(&page, title).len()), [0, 1]);
}

#[test]
fn rows_that_coincide_make_a_larger_dot() {
    let sandbox =
        csv("y_true,y_pred", 1000, |row, _| format!("{},{}", row % 5, if row < 990 { row % 5 } else { 2 }));
    let page = page(&sandbox, "p.csv");
    let figure = figures(&page, "Predicted against actual")[0];
    assert!(
        figure.contains("a18 18 0") && figure.contains("a1.8 1.8 0") && figure.contains("the largest is 200")
    );
}

#[test]
fn wild_labels_leave_the_means_on_the_axis() {
    let sandbox = csv("y_true,y_pred", 9700, |row, noise| {
        format!("{},{}", if row % 97 == 0 { 9999.0 } else { row as f64 / 100.0 + noise }, row as f64 / 100.0)
    });
    let page = page(&sandbox, "p.csv");
    let figure = figures(&page, "Residual against")[0];
    assert!(!figure.contains("An arrow") && figure.contains("take the band off the axis"));
}

#[test]
fn models_share_their_axes() {
    let sandbox = csv("y_true,tight,loose", 2000, |row, noise| {
        format!("{row},{},{}", row as f64 + noise, row as f64 + 30.0 * noise)
    });
    let page = page(&sandbox, "p.csv -p loose -p tight");
    for title in ["Predicted against", "Residual against", "Residual histogram", "Normal"] {
        let axes: Vec<_> = figures(&page, title)
            .iter()
            .map(|figure| figure.split("class=\"marks\"").next().unwrap())
            .collect();
        assert_eq!(axes, [axes[0]; 2], "{title}");
    }
    assert!(page.find("Plots for tight") < page.find("Plots for loose"));
    assert!(page.contains("clearly the best of 2 models") && page.contains("<rect class=\"faded\""));
}

#[test]
fn it_says_what_small_numbers_of_rows_hide() {
    let sandbox = csv("shop,y_true,y_pred", 203, |row, noise| {
        if row < 200 { format!("s{},{noise},0", row % 2) } else { "tiny,9,0".into() }
    });
    assert!(
        page(&sandbox, "p.csv --by shop").contains("worse than any shown: tiny, with RMSE 9.000 on 3 rows")
    );
    assert!(page(&sandbox, "p.csv --where shop=tiny").contains("With only 3 rows"));
}

#[test]
fn the_sandbox_takes_a_few_rows_of_a_file() {
    let sandbox = csv("price,log_pred", 160, |row, _| format!("{row},0"));
    assert!(page(&sandbox, "sandbox").contains("data-rows=\"[]\""));
    assert!(
        page(&sandbox, "sandbox p.csv -y price -p exp(log_pred)")
            .contains("data-rows=\"[[0e0,1e0],[1e1,1e0],")
    );
    sandbox.refuses("sandbox p.csv -y price -p log_pred --html p.csv", &["p.csv"]);
    sandbox.refuses("sandbox", &["--html"]);
}
