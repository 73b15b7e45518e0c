//! A page for learning what the metrics mean. Its script does the drawing and the arithmetic.

use askama::Template;

#[derive(Template)]
#[template(path = "sandbox.html")]
struct Sandbox {
    /// Numbers only: each actual and then its prediction.
    rows: String,
}

/// `rows` are (actual, predicted), and may be none.
pub(crate) fn sandbox(rows: &[(f64, f64)]) -> String {
    let rows: Vec<_> = rows.iter().map(|(actual, predicted)| format!("[{actual:e},{predicted:e}]")).collect();
    Sandbox { rows: format!("[{}]", rows.join(",")) }.to_string()
}
