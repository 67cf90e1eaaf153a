"""Does quick tuning choose as well as five-fold cross-validation repeated ten times?

usage: tuning.py DATA_FOLDER

Each way chooses from the same grid on half of the patients. scikit-learn's SVM or forest with
the chosen settings is then scored on the other half.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold, train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from omicsnet.cohort.read import read_cohort
from omicsnet.heads.folds import Problem, plan_fits
from omicsnet.heads.learners import learn_forest, learn_svm
from omicsnet.runs.configure import train_settings

TASKS = {
    "tcga_brca": ("mrna", "subtype"),
    "tcga_lgg": ("rppa", "subtype"),
    "lung": ("mirna", "expression_subtype"),
}
FEATURES = 100


def compare(x, y, settings):
    x, x_test, y, y_test = train_test_split(x, y, test_size=0.5, stratify=y, random_state=0)
    scaler = StandardScaler().fit(x)
    x, x_test = (np.nan_to_num(scaler.transform(part)) for part in (x, x_test))
    problem = Problem(plan_fits(y, np.arange(len(y)), settings, 0), x[None], 0)
    svm, forest = learn_svm(problem, settings.svm), learn_forest(problem, settings.forest)
    contests = {
        "svm": (
            SVC(),
            {"C": settings.svm.costs, "gamma": [g / FEATURES for g in settings.svm.gammas]},
            [svm.choices["cost"], svm.choices["gamma"] / FEATURES],
        ),
        "forest": (
            RandomForestClassifier(random_state=0),
            {
                "max_features": settings.forest.features,
                "min_samples_leaf": settings.forest.leaf_sizes,
            },
            [forest.choices["features"], forest.choices["leaf_size"]],
        ),
    }
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=10, random_state=0)
    for name, (estimator, grid, ours) in contests.items():
        slow = GridSearchCV(estimator, grid, cv=folds).fit(x, y)
        quick = estimator.set_params(**dict(zip(grid, ours, strict=True))).fit(x, y)
        yield name, quick.score(x_test, y_test), slow.score(x_test, y_test)


def main(data):
    settings, rows = train_settings(method="khadirnaikar2023").classifier, []
    for name, (layer, column) in TASKS.items():
        cohort = read_cohort(Path(data) / name, layers=[layer])
        labels = cohort.clinical[column].reindex(cohort.patients).dropna()
        labels = labels[labels.map(labels.value_counts()) >= 10]
        values = cohort.layers[layer].analysed.loc[labels.index]
        x = values[values.std().nlargest(FEATURES).index].to_numpy(float)
        rows += [(name, layer, *row) for row in compare(x, pd.factorize(labels)[0], settings)]
    table = pd.DataFrame(rows, columns=["cohort", "layer", "learner", "quick", "repeated_cv"])
    print(table.round(3).to_string(index=False))
    print(table.groupby("learner")[["quick", "repeated_cv"]].mean().round(3))


if __name__ == "__main__":
    main(*sys.argv[1:])
