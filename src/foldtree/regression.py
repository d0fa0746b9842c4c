"""Trees that predict a number. The names mirror those of `foldtree`.

Samples, readers and conditions are the same ones. The functions that only read or write a tree,
such as `depth`, `explain`, `save` and `to_text`, are in `foldtree` and take both kinds.
"""

from foldtree._core.results import (
    RegressionMissing as Missing,
    RegressionPredicted as Predicted,
    RegressionPrediction as Prediction,
    RegressionUnseen as Unseen,
)
from foldtree._core.summary import Summary
from foldtree._core.tree import (
    RegressionBranch as Branch,
    RegressionLeaf as Leaf,
    RegressionSplit as Split,
    RegressionTree as Tree,
    regression_leaves as leaves,
)
from foldtree._edit.combine import (
    regression_combine as combine,
    regression_map_labels as map_labels,
)
from foldtree._edit.prune import regression_prune as prune
from foldtree._edit.recount import regression_recount as recount
from foldtree._grow.build import regression_build as build
from foldtree._inspect.diff import RegressionChange as Change, regression_diff as diff
from foldtree._inspect.from_function import regression_from_function as from_function
from foldtree._inspect.rules import RegressionRule as Rule, regression_rules as rules
from foldtree._inspect.verify import regression_verify as verify
from foldtree._learn.ask import regression_ask as ask
from foldtree._learn.learn import regression_learn as learn
from foldtree._predict.batches import (
    RegressionPredictions as Predictions,
    regression_predict_many as predict_many,
)
from foldtree._predict.records import (
    regression_best_guess as best_guess,
    regression_predict as predict,
    regression_predictor as predictor,
)
from foldtree._score.audit import (
    RegressionAudit as Audit,
    RegressionLeafAudit as LeafAudit,
    regression_audit as audit,
)
from foldtree._score.cross_validate import (
    RegressionCrossValidation as CrossValidation,
    regression_cross_validate as cross_validate,
)
from foldtree._score.evaluate import regression_evaluate as evaluate
from foldtree._score.evaluation import RegressionEvaluation as Evaluation
from foldtree._store.files import regression_load as load
from foldtree._store.reading import regression_from_json as from_json

__all__ = [
    "Audit",
    "Branch",
    "Change",
    "CrossValidation",
    "Evaluation",
    "Leaf",
    "LeafAudit",
    "Missing",
    "Predicted",
    "Prediction",
    "Predictions",
    "Rule",
    "Split",
    "Summary",
    "Tree",
    "Unseen",
    "ask",
    "audit",
    "best_guess",
    "build",
    "combine",
    "cross_validate",
    "diff",
    "evaluate",
    "from_function",
    "from_json",
    "learn",
    "leaves",
    "load",
    "map_labels",
    "predict",
    "predict_many",
    "predictor",
    "prune",
    "recount",
    "rules",
    "verify",
]
