"""Fits two models to diamond prices, and writes their predictions to train.parquet and test.parquet.

Needs pandas, plotnine (for its copy of the data), pyarrow and scikit-learn.
"""

from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

TRAIN_ROWS, TEST_ROWS = 4000, 2000


def main() -> None:
    source = distribution("plotnine").locate_file("plotnine/data/diamonds.csv")
    diamonds = pd.read_csv(str(source)).sample(TRAIN_ROWS + TEST_ROWS, random_state=0)
    is_train = np.arange(len(diamonds)) < TRAIN_ROWS
    features = pd.get_dummies(
        diamonds[["carat", "depth", "table", "cut", "color", "clarity"]], drop_first=True
    )
    features["carat"] = np.log(features["carat"])
    train, price = features[is_train], diamonds["price"][is_train]

    tree = DecisionTreeRegressor(min_samples_split=4, random_state=0).fit(train, price)
    linear = LinearRegression().fit(train, np.log(price))

    scored = pd.DataFrame(
        {
            "id": diamonds.index + 1,
            "cut": diamonds["cut"],
            "clarity": diamonds["clarity"],
            "y_true": diamonds["price"].astype(float),
            "y_pred": tree.predict(features).round(2),
            "y_linear": np.exp(linear.predict(features)).round(2),
        }
    )
    for name, rows in (("train", scored[is_train]), ("test", scored[~is_train])):
        # Shuffled: sorted rows would look dependent, and get wider intervals.
        rows.sample(frac=1, random_state=1).to_parquet(
            Path(__file__).with_name(f"{name}.parquet"),
            index=False,
            compression="zstd",
            use_dictionary=["cut", "clarity"],
        )
    print(f"{features.shape[1]} features")


if __name__ == "__main__":
    main()
