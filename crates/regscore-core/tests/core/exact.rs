//! Sums and products with no rounding at all, as a reference that shares no code with the crate.

/// A number as floats that don't overlap, smallest first (Shewchuk's expansions).
#[derive(Clone, Debug, Default)]
pub struct Exact(Vec<f64>);

impl Exact {
    pub fn of(value: f64) -> Self {
        Self(vec![value])
    }

    fn include(&mut self, mut value: f64) {
        self.0.retain_mut(|part| {
            let (large, small) = if value.abs() < part.abs() { (*part, value) } else { (value, *part) };
            value = large + small;
            *part = small - (value - large);
            *part != 0.0
        });
        self.0.push(value);
    }

    pub fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|&part| self.include(part));
    }

    pub fn minus(mut self, other: &Self) -> Self {
        other.0.iter().for_each(|&part| self.include(-part));
        self
    }

    pub fn times(&self, other: &Self) -> Self {
        let mut product = Self::default();
        for &a in &self.0 {
            for &b in &other.0 {
                product.include(a.mul_add(b, -(a * b)));
                product.include(a * b);
            }
        }
        product
    }

    pub fn rounded(&self) -> f64 {
        self.0.iter().sum()
    }
}

#[test]
fn keeps_what_floats_lose() {
    let near = Exact::of(1e9 + 1.0);
    assert_eq!(near.times(&near).minus(&Exact::of(1e18)).minus(&Exact::of(2e9)).rounded(), 1.0);
}
