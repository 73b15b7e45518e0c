//! Sets from columns, paths and flags. Train and test rows are never pooled unasked.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, pick};

const OFF_BY_ONE: &str = "y_true,y_pred\n1,2\n";
const OFF_BY_THREE: &str = "y_true,y_pred\n1,4\n";

fn sets(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.results(arguments, "set metrics/mae")
}

fn apart() -> Value {
    json!([["train", 1.0], ["test", 3.0]])
}

fn pooled() -> Value {
    json!([["all", 2.0]])
}

fn split_by(column: &str, train: &str, test: &str) -> Sandbox {
    Sandbox::of(&format!("y_true,y_pred,{column}\n1,4,{test}\n1,2,{train}\n"))
}

#[test]
fn a_column_splits_by_its_name_and_first_value() {
    for column in ["split", "Set", "subset", "partition"] {
        let sandbox = split_by(column, "Train", "\" TEST \"");
        assert_eq!(sets(&sandbox, "a.csv"), apart());
        assert_eq!(sets(&sandbox, "a.csv --no-split"), pooled());
    }
    assert_eq!(sets(&split_by("set", "tea", "chess"), "a.csv"), pooled());
    assert_eq!(sets(&split_by("split", "0", "1"), "a.csv"), pooled());
    assert_eq!(sets(&split_by("part", "train", "test"), "a.csv --split part"), apart());
    assert_eq!(sets(&split_by("split", "train", ""), "a.csv"), json!([["train", 1.0], ["(null)", 3.0]]));
}

#[test]
fn the_training_set_may_have_another_name() {
    let sandbox = split_by("split", "old", "new");
    let report = sandbox.report("a.csv --train-value OLD");
    assert_eq!(pick(&report["verdicts"], "set rmse_ratio"), json!([["new", 3.0]]));
    sandbox.refuses("a.csv --train-value fit", &["\"fit\"", "new, old"]);
}

#[test]
fn paths_split_by_whole_words_where_they_differ() {
    for (first, second, wanted) in [
        ("train.csv", "test.csv", apart()),
        ("test_run/rfTrain2.csv", "test_run/rf-TEST.csv", apart()),
        ("out/train/0.csv", "out/test/0.csv", apart()),
        ("split=train/test.csv", "split=test/0.csv", apart()),
        ("split=fold1/train.csv", "split=fold1/test.csv", apart()),
        ("split=train_a/0.csv", "split=train_b/0.csv", json!([["train_a", 1.0], ["train_b", 3.0]])),
        ("test/a.csv", "test/b.csv", pooled()),
        ("latest.csv", "strain.csv", pooled()),
    ] {
        let sandbox = Sandbox::with(&[(first, OFF_BY_ONE), (second, OFF_BY_THREE)]);
        assert_eq!(sets(&sandbox, &format!("{first} {second}")), wanted, "{first}");
        assert_eq!(sets(&sandbox, ". --no-split"), pooled());
    }
}

#[test]
fn a_device_is_not_the_dev_set() {
    let ran = Sandbox::of(OFF_BY_ONE).shell("cat a.csv | \"$REGSCORE\" a.csv /dev/stdin --format csv");
    assert!(ran.stdout.contains("\nresult,all,y_true,y_pred,2,"), "{}{}", ran.stdout, ran.stderr);
}

#[test]
fn paths_in_doubt_are_refused() {
    let sandbox = Sandbox::with(&[
        ("train.csv", OFF_BY_ONE),
        ("other.csv", OFF_BY_THREE),
        ("val_test.csv", OFF_BY_THREE),
    ]);
    sandbox.refuses("train.csv other.csv", &["regscore --train train.csv --test other.csv", "--no-split"]);
    sandbox.refuses("train.csv val_test.csv", &["names both val and test"]);
}

#[test]
fn flags_override_paths_only_when_told_to() {
    let sandbox = Sandbox::with(&[("test.csv", OFF_BY_ONE), ("train.csv", OFF_BY_THREE)]);
    sandbox.refuses("--test train.csv --train test.csv", &["its path names train", "--no-split"]);
    assert_eq!(sets(&sandbox, "--test train.csv --train test.csv --no-split"), apart());
    sandbox.refuses("--train . --test test.csv", &["both the train set and the test set"]);
    sandbox.refuses("--train train.csv --split y_true", &["Use one or the other"]);
}

#[test]
fn a_named_set_may_not_mix_training_rows_with_others() {
    let sandbox = split_by("split", "train", "test");
    sandbox.refuses("--test a.csv", &["mixes training rows with others"]);
    assert_eq!(sets(&sandbox, "--test a.csv --no-split"), json!([["test", 2.0]]));
    assert_eq!(sets(&split_by("split", "val", "test"), "--test a.csv"), json!([["test", 2.0]]));
}

#[test]
fn files_must_agree_on_having_a_split_column() {
    let sandbox = split_by("split", "train", "test");
    sandbox.write("b.csv", OFF_BY_ONE);
    sandbox.refuses("a.csv b.csv", &["b.csv", "which this one lacks"]);
    sandbox.refuses("b.csv a.csv", &["a.csv", "which the first one lacks"]);
}

#[test]
fn an_unlabelled_set_is_left_out_unless_it_was_named() {
    let sandbox = Sandbox::with(&[("train.csv", OFF_BY_ONE), ("test.csv", "y_true,y_pred\n,1\n")]);
    assert_eq!(sets(&sandbox, "."), json!([["train", 1.0]]));
    assert!(sandbox.run(". --format json").stderr.contains("warning:"));
    sandbox.refuses("--train train.csv --test test.csv", &["test.csv: the test set has no row to score"]);
}

#[test]
fn there_are_at_most_64_sets() {
    let with_sets = |count| {
        Sandbox::of(
            &(0..count)
                .fold("y_true,y_pred,fold\n".to_string(), |text, fold| text + &format!("1,2,{fold}\n")),
        )
    };
    assert_eq!(with_sets(64).results("a.csv --split fold", "rows"), json!(vec![[1]; 64]));
    with_sets(65).refuses("a.csv --split fold", &["more than 64 sets", "--by"]);
}

#[test]
fn set_words_give_the_sets_whatever_their_column_is_called() {
    for (column, train, test) in [("Dataset", "Training", "Test"), ("phase", "train", "testing")] {
        assert_eq!(split_by(column, train, test).results("a.csv", "metrics/mae"), json!([[1.0], [3.0]]));
    }
    let beside_another = Sandbox::with(&[("split=random/a.csv", "set,y_true,y_pred\ntrain,1,2\ntest,1,4\n")]);
    assert_eq!(sets(&beside_another, "."), apart());
    let by_key = Sandbox::with(&[("stage=train/a.csv", OFF_BY_ONE), ("stage=test/a.csv", OFF_BY_THREE)]);
    assert_eq!(sets(&by_key, "."), apart());
    assert_eq!(sets(&split_by("vehicle", "train", "ferry"), "a.csv"), pooled());
}

#[test]
fn paths_that_are_the_same_but_for_a_set_word_give_the_sets() {
    for (train, test) in [("trainset.csv", "testset.csv"), ("ytrain.csv", "ytest.csv")] {
        assert_eq!(sets(&Sandbox::with(&[(train, OFF_BY_ONE), (test, OFF_BY_THREE)]), "."), apart());
    }
    for (first, second) in [("city=Austin/a.csv", "city=Val%20Verde/a.csv"), ("latest.csv", "earliest.csv")] {
        assert_eq!(sets(&Sandbox::with(&[(first, OFF_BY_ONE), (second, OFF_BY_THREE)]), "."), pooled());
    }
}

#[test]
fn a_test_set_has_no_training_rows_or_files() {
    let sandbox = Sandbox::with(&[("out/train.csv", OFF_BY_ONE), ("out/test.csv", OFF_BY_THREE)]);
    sandbox.refuses("--test out", &["train.csv", "given as the test set"]);
    Sandbox::with(&[("ytrain.csv", OFF_BY_ONE)]).refuses("--test ytrain.csv", &["its path names train"]);
    split_by("split", "train", "train").refuses("--test a.csv", &["these are training rows"]);
    assert_eq!(
        sets(&split_by("split", "train", "test"), "--test a.csv --where split=test"),
        json!([["test", 3.0]])
    );
}

#[test]
fn a_merge_keeps_train_and_test_apart() {
    let sandbox = Sandbox::with(&[
        ("train.csv", OFF_BY_ONE),
        ("test.csv", OFF_BY_THREE),
        ("more.csv", "y_true,y_pred\n5,7\n"),
    ]);
    for (file, state) in [("train", "a"), ("test", "b"), ("more", "c")] {
        sandbox.report(&format!("{file}.csv --save {state}.state"));
    }
    assert_eq!(sets(&sandbox, "merge a.state b.state"), apart());
    assert_eq!(sandbox.run("merge a.state b.state --require mae<2.5").status, Some(1));
    assert_eq!(sets(&sandbox, "merge a.state b.state --no-split"), pooled());
    sandbox.refuses("merge a.state b.state c.state", &["c.state: its rows are in no set", "--no-split"]);
}

#[test]
fn a_column_that_only_starts_like_sets_gives_none() {
    let beside_a_split = Sandbox::of("env,split,y_true,y_pred\ndev,in,1,2\ndev,out,1,4\n");
    assert_eq!(sets(&beside_a_split, "a.csv"), json!([["in", 1.0], ["out", 3.0]]));
    let vehicles =
        Sandbox::of(&format!("mode,y_true,y_pred\n{}bus,1,3\nferry,1,3\n", "train,1,3\n".repeat(1200)));
    assert_eq!(sets(&vehicles, "a.csv"), pooled());
}

#[test]
fn sets_may_be_called_so_and_one_may_have_another_name() {
    let named = split_by("phase", "Train set", "Test set").report("a.csv");
    assert_eq!(named["verdicts"][0]["set"], "test set");
    let three = Sandbox::of("phase,y_true,y_pred\ntrain,1,2\neval,2,4\ntest,3,6\n");
    assert_eq!(three.results("a.csv", "set"), json!([["train"], ["test"], ["eval"]]));
}

#[test]
fn a_column_of_sets_may_start_far_down() {
    let file = |column: &str, last: &str| {
        Sandbox::of(&format!("y_true,y_pred,{column}\n{}{last}", "1,3,\n".repeat(1500)))
    };
    for column in ["set", "Dataset"] {
        let late = file(column, "1,2,train\n1,4,test\n");
        assert_eq!(sets(&late, "a.csv"), json!([["train", 1.0], ["test", 3.0], ["(null)", 2.0]]));
        assert_eq!(sets(&file(column, "1,2,tea\n1,4,chess\n"), "a.csv"), pooled());
    }
}
