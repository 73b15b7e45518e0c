use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use arrow_array::{ArrayRef, Float64Array, RecordBatch, RecordBatchIterator};
use regscore_io::{
    Batch, Columns, Error, ErrorKind, Input, Meaning, Origin, ReadOptions, Result, Selection, probe,
};

use super::pipeline::WINDOW_A_THREAD;
use super::{Executor, Extent, Observer, Pass, Place, Workers, lock};

const CHUNKS: usize = 100;
const THREADS: usize = 3;

/// Lists the chunks, each of which has one row that holds its number.
struct Listing<F>(F);

impl<F: Fn(usize) -> Result<()> + Sync> Pass for Listing<F> {
    type Binding = ();
    type Fold = usize;
    type Partial = usize;
    type Total = Vec<usize>;

    fn bind(&self, _: usize, _: &Columns) -> Result<(Selection, ())> {
        Ok((Selection { numbers: vec![(0.into(), Meaning::Number)], ..Selection::default() }, ()))
    }

    fn start(&self, (): &(), _: Extent) -> usize {
        0
    }

    fn take(&self, chunk: &mut usize, batch: &Batch, _: &dyn Origin) -> Result<()> {
        *chunk = batch.numbers(0)[0] as usize;
        self.0(*chunk)
    }

    fn finish(&self, chunk: usize, _: &Batch) -> Result<usize> {
        Ok(chunk)
    }

    fn commit(&self, chunks: &mut Vec<usize>, chunk: usize, place: &Place) -> Result<()> {
        assert_eq!(place.rows_before, chunk as u64);
        chunks.push(chunk);
        Ok(())
    }
}

fn run(observer: &dyn Observer, on_chunk: impl Fn(usize) -> Result<()> + Sync) -> Result<Vec<usize>> {
    let batch = |number| {
        RecordBatch::try_from_iter([("n", Arc::new(Float64Array::from(vec![number as f64])) as ArrayRef)])
    };
    let inputs = [Input::from_batches(
        "numbers",
        RecordBatchIterator::new((0..CHUNKS).map(batch), batch(0).unwrap().schema()),
    )];
    let options = ReadOptions { chunk_rows: 1, ..ReadOptions::default() };
    let (columns, ()) = probe(&inputs[0], &options)?.unwrap().settle(|_| Ok(()))?;
    let executor = Executor::new(Workers::new(NonZeroUsize::new(THREADS)), &options, observer);
    executor.run(&Listing(on_chunk), &inputs, Some((0, columns)), Vec::new())
}

/// Counts the chunks that have been begun, so that one of them can wait for others.
#[derive(Default)]
struct Begun(Mutex<usize>, Condvar);

impl Begun {
    fn add(&self) {
        *lock(&self.0) += 1;
        self.1.notify_all();
    }

    fn wait_for(&self, chunks: usize, at_most: Duration) -> usize {
        *self.1.wait_timeout_while(lock(&self.0), at_most, |begun| *begun < chunks).unwrap().0
    }
}

#[test]
fn no_more_than_a_window_of_chunks_is_read_past_a_slow_one() {
    let (begun, window) = (Begun::default(), WINDOW_A_THREAD * THREADS);
    let chunks = run(&(), |chunk| {
        begun.add();
        if chunk == 0 {
            assert_eq!(begun.wait_for(window, Duration::from_secs(60)), window);
            assert_eq!(begun.wait_for(window + 1, Duration::from_millis(100)), window);
        }
        Ok(())
    });
    assert_eq!(chunks.unwrap(), Vec::from_iter(0..CHUNKS));
}

#[test]
fn the_first_error_is_reported_though_a_later_one_comes_sooner() {
    let begun = Begun::default();
    let error = run(&(), |chunk| {
        begun.add();
        if chunk == 2 {
            begun.wait_for(8, Duration::from_secs(60));
        }
        if chunk >= 2 { Err(Error::new(format!("chunk {chunk}"))) } else { Ok(()) }
    });
    assert_eq!(error.unwrap_err().to_string(), "numbers: chunk 2");
}

#[test]
fn a_panic_stops_every_thread_and_is_our_bug() {
    let error = run(&(), |chunk| if chunk == 7 { panic!("no such slot") } else { Ok(()) }).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Bug);
    assert!(error.to_string().contains("no such slot"), "{error}");
}

#[test]
fn cancelling_leaves_the_rest_unread() {
    struct Switch(AtomicBool);

    impl Observer for Switch {
        fn is_cancelled(&self) -> bool {
            self.0.load(SeqCst)
        }
    }

    let (switch, read, was_asked) = (Switch(AtomicBool::new(false)), AtomicUsize::new(0), Begun::default());
    let caller = std::thread::current().id();
    let error = run(&switch, |_| {
        read.fetch_add(1, SeqCst);
        // The others stay in their first chunk until the caller is about to learn of it.
        if std::thread::current().id() == caller {
            switch.0.store(true, SeqCst);
            was_asked.add();
        } else {
            was_asked.wait_for(2, Duration::from_millis(200));
        }
        Ok(())
    });
    assert_eq!(error.unwrap_err().kind(), ErrorKind::Cancelled);
    assert!(read.load(SeqCst) < CHUNKS / 2);
}
