# The public names. At run time, each is imported from here on first use.

from ._core.conditions import (
    Between as Between,
    Condition as Condition,
    IsMissing as IsMissing,
    OneOf as OneOf,
)
from ._core.counts import Counts as Counts
from ._core.errors import (
    DataError as DataError,
    FoldtreeError as FoldtreeError,
    FoldtreeWarning as FoldtreeWarning,
    ModelError as ModelError,
)
from ._core.flow import Flow as Flow, flow as flow
from ._core.results import (
    Missing as Missing,
    Predicted as Predicted,
    Prediction as Prediction,
    Unseen as Unseen,
)
from ._core.samples import Row as Row, Sample as Sample
from ._core.settings import Settings as Settings
from ._core.tree import (
    Branch as Branch,
    Leaf as Leaf,
    Split as Split,
    Tree as Tree,
    depth as depth,
    fold as fold,
    leaves as leaves,
    settings as settings,
)
from ._data.columns import Dataset as Dataset
from ._data.csv.read import read_csv as read_csv
from ._data.examples import golf as golf, random_samples as random_samples
from ._data.queries import partition as partition, values as values, where as where
from ._data.readers import from_frame as from_frame, labelled as labelled
from ._data.scans import scan as scan
from ._edit.combine import combine as combine, map_labels as map_labels
from ._edit.graft import collapse as collapse, graft as graft, subtree as subtree
from ._edit.prune import (
    prune as prune,
    prune_on as prune_on,
)
from ._edit.pruning_path import PruningStep as PruningStep, pruning_path as pruning_path
from ._edit.recount import recount as recount
from ._edit.relabel import override as override, relabel as relabel
from ._edit.simplify import simplify as simplify
from ._export.code.python import to_python as to_python
from ._export.code.sql import to_sql as to_sql
from ._export.pictures.dot import to_dot as to_dot
from ._export.pictures.mermaid import to_mermaid as to_mermaid
from ._export.pictures.svg import to_svg as to_svg
from ._export.review.page import to_html as to_html
from ._export.text import to_text as to_text
from ._grow.build import build as build
from ._grow.measures import (
    entropy as entropy,
    gain as gain,
    gini as gini,
    majority as majority,
    split_impurity as split_impurity,
)
from ._inspect.counterfactuals import (
    Counterfactual as Counterfactual,
    counterfactuals as counterfactuals,
)
from ._inspect.diff import Change as Change, diff as diff
from ._inspect.from_function import from_function as from_function
from ._inspect.importances import importances as importances
from ._inspect.rules import Rule as Rule, rules as rules
from ._inspect.verify import Proved as Proved, Refuted as Refuted, verify as verify
from ._learn.ask import Alternative as Alternative, alternatives as alternatives, ask as ask
from ._learn.learn import learn as learn
from ._predict.batches import Predictions as Predictions, predict_many as predict_many
from ._predict.reasons import explain as explain, to_dict as to_dict
from ._predict.records import best_guess as best_guess, predict as predict, predictor as predictor
from ._score.audit import Audit as Audit, LeafAudit as LeafAudit, audit as audit
from ._score.cross_validate import (
    CrossValidation as CrossValidation,
    cross_validate as cross_validate,
)
from ._score.evaluate import evaluate as evaluate
from ._score.evaluation import Evaluation as Evaluation
from ._score.gains import Gain as Gain
from ._score.holdout import holdout as holdout
from ._store.files import load as load, save as save
from ._store.reading import from_json as from_json
from ._store.writing import to_json as to_json
