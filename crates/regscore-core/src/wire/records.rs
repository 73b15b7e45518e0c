//! The accumulators as they are saved. Every format version is built from these, so a field here
//! never changes: what is new gets a record and a section of its own.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::accumulators::buckets::{Buckets, Scheme};
use crate::accumulators::clusters::{ROWS, SUMS};
use crate::accumulators::{
    ActualSpread, Actuals, ByGroup, Clusters, Differences, DistinctKeys, GROUP_CLUSTERS, Grid, HigherMoments,
    LargestRelative, MOST_STRETCHES, MeanLoss, MedianError, Moments, NullDeviance, Order, PredictionBins,
    RankedPairs, ResidualHistogram, ShareOfRows, Stretches, Summary, WorstRow,
};
use crate::metrics::Loss;
use crate::sum::{Mean, Sum};

/// Something that has a saved form.
pub trait Saved: Sized {
    type Record: Serialize + DeserializeOwned;

    fn record(&self) -> Self::Record;

    /// `None` if no run could have saved this.
    fn restore(record: Self::Record) -> Option<Self>;
}

/// Declares a record whose fields are the saved forms of the fields of those names.
macro_rules! record {
    ($record:ident of $accumulator:ident { $($field:ident: $type:ty),* $(,)? }) => {
        #[derive(Serialize, Deserialize)]
        pub struct $record {
            $($field: <$type as Saved>::Record,)*
        }

        impl Saved for $accumulator {
            type Record = $record;

            fn record(&self) -> $record {
                $record { $($field: self.$field.record(),)* }
            }

            fn restore(record: $record) -> Option<Self> {
                Some(Self { $($field: Saved::restore(record.$field)?,)* })
            }
        }
    };
}

/// Declares that these types are saved as they are.
macro_rules! plain {
    ($($type:ty),*) => {$(
        impl Saved for $type {
            type Record = Self;

            fn record(&self) -> Self {
                self.clone()
            }

            fn restore(record: Self) -> Option<Self> {
                Some(record)
            }
        }
    )*};
}

plain!(bool, u8, f64, [f64; 3], [f64; 5], (f64, f64), String);

/// A count of rows. The bound leaves room for any number of merges, so that none overflows.
impl Saved for u64 {
    type Record = Self;

    fn record(&self) -> Self {
        *self
    }

    fn restore(record: Self) -> Option<Self> {
        (record < 1 << 52).then_some(record)
    }
}

record!(SumRecord of Sum { rounded: f64, lost: f64 });
record!(MeanRecord of Mean { pivot: f64, correction: f64 });
record!(MomentsRecord of Moments {
    rows: u64,
    zero_actuals: u64,
    weight: Sum,
    nonzero_weight: Sum,
    error: Sum,
    absolute_error: Sum,
    squared_error: Sum,
    relative_error: Sum,
    largest_error: f64,
    absolute_actual: Sum,
    actual_mean: Mean,
    predicted_mean: Mean,
    actual_spread: Sum,
    predicted_spread: Sum,
    joint_spread: Sum,
});
record!(HigherMomentsRecord of HigherMoments {
    centre: f64,
    actual: [f64; 5],
    squared_by_actual: [f64; 3],
    error: f64,
    absolute: f64,
    fourth: f64,
});
record!(MeanLossRecord of MeanLoss { loss: Loss, total: Sum, outside_domain: u64 });
record!(NullDevianceRecord of NullDeviance { power: f64, weight: Sum, mean: Mean, total: Sum });
record!(LargestRelativeRecord of LargestRelative { term: f64, actual: f64, predicted: f64 });
record!(OrderRecord of Order { ends: Option<(f64, f64)>, rises: u8, falls: u8, is_uneven: bool });
record!(StretchesRecord of Stretches { clusters: Clusters,  actual_order: Order, predicted_order: Order });
record!(SummaryRecord of Summary { moments: Moments, higher: HigherMoments });
record!(ShareRecord of ShareOfRows { summary: Summary, stretches: Stretches, by_group: Vec<Clusters> });
record!(WorstRowRecord of WorstRow { file: String, row: u64, actual: f64, predicted: f64, columns: Vec<Option<String>> });

impl<T: Saved> Saved for Vec<T> {
    type Record = Vec<T::Record>;

    fn record(&self) -> Self::Record {
        self.iter().map(T::record).collect()
    }

    fn restore(record: Self::Record) -> Option<Self> {
        record.into_iter().map(T::restore).collect()
    }
}

impl<T: Saved> Saved for Option<T> {
    type Record = Option<T::Record>;

    fn record(&self) -> Self::Record {
        self.as_ref().map(T::record)
    }

    fn restore(record: Self::Record) -> Option<Self> {
        match record {
            Some(record) => T::restore(record).map(Some),
            None => Some(None),
        }
    }
}

/// A variant is saved as its position, so add at the end.
#[derive(Serialize, Deserialize)]
pub enum LossRecord {
    Smape,
    SquaredLog,
    Pinball(f64),
    Huber(f64),
    Tweedie(f64),
    Absolute,
    Squared,
    Relative,
    Beyond(f64, f64),
}

impl Saved for Loss {
    type Record = LossRecord;

    fn record(&self) -> LossRecord {
        match *self {
            Self::Absolute => LossRecord::Absolute,
            Self::Squared => LossRecord::Squared,
            Self::Relative => LossRecord::Relative,
            Self::Smape => LossRecord::Smape,
            Self::SquaredLog => LossRecord::SquaredLog,
            Self::Pinball { quantile } => LossRecord::Pinball(quantile),
            Self::Huber { delta } => LossRecord::Huber(delta),
            Self::Tweedie { power } => LossRecord::Tweedie(power),
            Self::Beyond { amount, share } => LossRecord::Beyond(amount, share),
        }
    }

    fn restore(record: LossRecord) -> Option<Self> {
        Some(match record {
            LossRecord::Absolute => Self::Absolute,
            LossRecord::Squared => Self::Squared,
            LossRecord::Relative => Self::Relative,
            LossRecord::Smape => Self::Smape,
            LossRecord::SquaredLog => Self::SquaredLog,
            LossRecord::Pinball(quantile) => Self::Pinball { quantile },
            LossRecord::Huber(delta) => Self::Huber { delta },
            LossRecord::Tweedie(power) => Self::Tweedie { power },
            LossRecord::Beyond(amount, share) => Self::Beyond { amount, share },
        })
    }
}

impl Saved for Differences {
    type Record = [SumRecord; 3];

    fn record(&self) -> Self::Record {
        self.0.each_ref().map(Sum::record)
    }

    fn restore([total, first, second]: Self::Record) -> Option<Self> {
        Some(Self([Sum::restore(total)?, Sum::restore(first)?, Sum::restore(second)?]))
    }
}

impl Saved for Clusters {
    /// The centre, each cluster's sums, and each loss with its totals.
    type Record = (f64, Vec<[f64; SUMS]>, Vec<(LossRecord, Vec<f64>)>);

    fn record(&self) -> Self::Record {
        let sums = self.sums.iter().map(|sums| std::array::from_fn(|index| sums[index]));
        (
            self.centre,
            sums.collect(),
            self.losses.iter().map(|(loss, totals)| (loss.record(), totals.clone())).collect(),
        )
    }

    fn restore((centre, sums, losses): Self::Record) -> Option<Self> {
        let is_sound = sums.len() <= GROUP_CLUSTERS.max(MOST_STRETCHES)
            && are_counts(sums.iter().map(|sums| &sums[ROWS]))
            && losses.iter().all(|(_, totals)| totals.len() == sums.len());
        let sums =
            sums.iter().map(|sums| std::array::from_fn(|index| sums.get(index).copied().unwrap_or(0.0)));
        let losses = losses.into_iter().map(|(loss, totals)| Some((Loss::restore(loss)?, totals)));
        is_sound.then_some(Self { centre, sums: sums.collect(), losses: losses.collect::<Option<_>>()? })
    }
}

impl Saved for DistinctKeys {
    /// The level, and each hash in order, less the one before.
    type Record = (u32, Vec<u64>);

    fn record(&self) -> Self::Record {
        let steps =
            self.sorted().into_iter().scan(0, |last, hash| Some(hash - std::mem::replace(last, hash)));
        (self.level, steps.collect())
    }

    fn restore((level, steps): Self::Record) -> Option<Self> {
        let mut keys = Self::at_level(level);
        let mut hash = 0u64;
        for step in steps {
            hash = hash.checked_add(step)?;
            keys.extend([hash]);
        }
        (keys.level < 40).then_some(keys)
    }
}

impl Saved for Actuals {
    /// The rows, the digest, the first hash and the opening.
    type Record = (u64, u64, u64, Vec<u8>);

    fn record(&self) -> Self::Record {
        (self.rows, self.digest, self.first_hash, self.opening.clone())
    }

    fn restore((rows, digest, first_hash, opening): Self::Record) -> Option<Self> {
        Some(Self { rows: u64::restore(rows)?, digest, first_hash, opening })
    }
}

impl<A: Saved + Clone> Saved for ByGroup<A> {
    /// One that has seen no rows, for its parameters, and then each group's.
    type Record = (A::Record, Vec<A::Record>);

    fn record(&self) -> Self::Record {
        (self.empty.record(), self.iter().map(Saved::record).collect())
    }

    fn restore((empty, groups): Self::Record) -> Option<Self> {
        let mut restored = Self::new(A::restore(empty)?);
        for group in groups {
            restored.push(A::restore(group)?);
        }
        Some(restored)
    }
}

/// The keys in order, and their sums end to end: nothing of the table's layout.
#[derive(Serialize, Deserialize)]
pub struct BucketsRecord<Key> {
    level: u32,
    keys: Vec<Key>,
    sums: Vec<f64>,
}

fn record_buckets<S: Scheme, const N: usize, const USED: usize>(
    buckets: &Buckets<S, N, USED>,
) -> BucketsRecord<S::Key> {
    let (keys, sums): (Vec<_>, Vec<_>) = buckets.by_key().into_iter().unzip();
    BucketsRecord {
        level: buckets.level(),
        keys,
        sums: sums.iter().flat_map(|sums| &sums[..USED]).copied().collect(),
    }
}

fn restore_buckets<S: Scheme, const N: usize, const USED: usize>(
    BucketsRecord { level, keys, sums }: BucketsRecord<S::Key>,
) -> Option<Buckets<S, N, USED>> {
    let is_sound =
        S::LEVELS.contains(&level) && keys.len() * USED == sums.len() && keys.len() <= S::MOST_BUCKETS;
    if !is_sound || keys.iter().any(|&key| !S::is_of_values(key)) {
        return None;
    }
    let mut buckets = Buckets::with_room(level, keys.len());
    for (key, sums) in keys.into_iter().zip(sums.chunks(USED)) {
        buckets.add(key, std::array::from_fn(|index| sums.get(index).copied().unwrap_or(0.0)));
    }
    Some(buckets)
}

/// Whether these sums can be counts of rows, which are later added up as integers.
fn are_counts<'a>(mut counts: impl Iterator<Item = &'a f64> + Clone) -> bool {
    u64::restore(counts.clone().sum::<f64>() as u64).is_some() && counts.all(|rows| *rows >= 0.0)
}

macro_rules! bucketed {
    ($($accumulator:ident by $key:ty, $is_sound:expr;)*) => {$(
        impl Saved for $accumulator {
            type Record = BucketsRecord<$key>;

            fn record(&self) -> Self::Record {
                record_buckets(&self.0)
            }

            fn restore(record: Self::Record) -> Option<Self> {
                let is_sound: fn(&[f64]) -> bool = $is_sound;
                if is_sound(&record.sums) { restore_buckets(record).map(Self) } else { None }
            }
        }
    )*};
}

bucketed! {
    // The fifth of a bin's seven sums is its rows.
    PredictionBins by u64, |sums| are_counts(sums.iter().skip(4).step_by(7));
    ResidualHistogram by u64, |_| true;
    Grid by (u64, u64), |sums| are_counts(sums.iter());
}

impl Saved for MedianError {
    /// Each (|e|, weight), or else the sketch.
    type Record = (Vec<(f64, f64)>, Option<BucketsRecord<u64>>);

    fn record(&self) -> Self::Record {
        (self.errors.clone(), self.sketch.as_ref().map(record_buckets))
    }

    fn restore((errors, sketch): Self::Record) -> Option<Self> {
        let sketch = match sketch {
            Some(sketch) => Some(restore_buckets(sketch)?),
            None => None,
        };
        errors.iter().all(|(error, _)| *error >= 0.0).then_some(Self { errors, sketch })
    }
}

impl Saved for ActualSpread {
    /// Each (y, weight), or else the sketch.
    type Record = (Vec<(f64, f64)>, Option<BucketsRecord<u64>>);

    fn record(&self) -> Self::Record {
        (self.actuals.clone(), self.sketch.as_ref().map(record_buckets))
    }

    fn restore((actuals, sketch): Self::Record) -> Option<Self> {
        let is_sound = actuals.iter().all(|(actual, _)| actual.is_finite());
        let sketch = if let Some(sketch) = sketch { Some(restore_buckets(sketch)?) } else { None };
        is_sound.then_some(Self { actuals, sketch })
    }
}

impl Saved for RankedPairs {
    /// Each tier's points.
    type Record = Vec<Vec<[f64; 3]>>;

    fn record(&self) -> Self::Record {
        self.tiers.clone()
    }

    fn restore(tiers: Self::Record) -> Option<Self> {
        Some(Self { tiers })
    }
}
