//! The share of the actuals under each predicted quantile, against its level.

use regscore_core::report::SetResult;
use regscore_core::wording::level_percent;

use super::figure::{Figure, symbol};
use crate::output::document::Names;
use crate::output::numbers::share;
use crate::output::plot::Axis;

/// Of one model, on each set.
pub(super) fn figure(results: &[&SetResult]) -> Option<Figure> {
    let axis = Axis::between(0.0, 100.0);
    let mut figure = Figure::new(
        "Calibration of the quantiles".into(),
        (axis, "Level (%)"),
        (axis, "Actuals at or under it (%)"),
    );
    figure.draw("guide", figure.line([(0.0, 0.0), (100.0, 100.0)]), String::new());
    for (index, result) in results.iter().enumerate() {
        let (name, levels) = (Names::short(&result.set), &result.quantiles.as_ref()?.levels);
        let known = levels.iter().filter(|scores| scores.below.is_finite());
        let points = known.clone().map(|scores| (100.0 * scores.level, 100.0 * scores.below));
        figure.draw(format!("line s{index}"), figure.line(points.clone()), String::new());
        for (scores, point) in known.zip(points) {
            let (column, level) = (Names::short(&scores.column), level_percent(scores.level));
            figure.dot(
                index,
                point,
                format!("{name}: {} at or under {column}, for {level}%", share(scores.below)),
            );
        }
        figure.key(format!("dot s{index}"), symbol(index, (0.0, 0.0)), name);
    }
    figure.caption =
        "Sound quantiles lie on the dashed line. A flatter line means that the intervals are too narrow."
            .into();
    Some(figure)
}
