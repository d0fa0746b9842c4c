"""A damaged file gets a `ModelError` that says where, and never any other outcome."""

import json
import pickle
import sys

import pytest
from hypothesis import given, settings, strategies as st

import foldtree as ft
from foldtree import regression
from tests.store.samples import FIXTURES
from tests.store.second_samples import SECOND_FIXTURES

TEXTS = {name: ft.to_json(tree) for name, (tree, _) in (FIXTURES | SECOND_FIXTURES).items()}
GOLF = ft.to_json(ft.build(ft.golf()))


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("golf", '"version": 1', '"version": 999', "version 999.*reads up to version 3. Upgrade"),
        ("golf", '"version": 1', '"version": 4, "forest": []', "version 4"),
        ("golf", '"version": 1', '"version": true', "True for its version"),
        ("golf", '"classification"', '"regression"', "task 'regression'"),
        ("golf", '"foldtree"', '"other"', "not a foldtree model"),
        ("golf", '"task"', '"import": "os", "task"', "unknown field `import`"),
        ("golf", '"kind": "text"', '"kind": "os.system"', "'os.system'"),
        ("golf", '"order": ["false"', '"order": ["true", "false"', "header.*are the same"),
        ("golf", '"order": ["false"', '"order": ["no"', "header.*'no' is not a value"),
        ("golf", '"windy": {', '"calm": {', r"line 18 \(node 7\).*'windy' is not among"),
        ("golf", '{"true": 4}', '{"true": 5}', r"line 12 \(node 1\).*don't add up"),
        ("golf", '{"true": 4}', '{"true": -4}', r"line 13 \(node 2\).*>= 1e-150"),
        ("golf", '{"true": 4}', '{"true": 1e999}', "line 13"),
        ("golf", '{"true": 4}', '{"true": NaN}', "damaged at line 13"),
        ("golf", '{"true": 4}', '{"false": 4}', "line 13.*does not have the most votes"),
        ("golf", '{"true": 4}', '{"maybe": 4}', "'maybe' is not among the labels"),
        ("golf", '{"true": 4}', "{}", "no counts"),
        ("golf", '["overcast"]', '["sunny"]', "line 12.*list 'sunny' twice"),
        ("golf", '["overcast"]', '["overcast"], "mising": true', "line 13.*unknown field `mising`"),
        ("golf", '["overcast"]', '["overcast"], "present": true', "more than one of"),
        ("golf", '"one_of": ["overcast"]', '"above": "a"', "'text' has no order"),
        ("golf", '"one_of": ["overcast"], ', "", "does not say which values"),
        ("golf", '"feature": "outlook", ', "", 'line 13.*no "feature"'),
        ("golf", '"feature": "outlook"', '"feature": "humidity"', "is about 'outlook'"),
        ("golf", '{"label"', '{"missing": true, "label"', "root, yet it has a condition"),
        ("golf", '"branches": 3', '"branches": 1000000000000', "branches, but only 3 follow"),
        ("golf", ', "branches": 3', "", r"line 13 \(node 2\).*after the last branch"),
        ("golf", '\n  {"feature"', '\n<<<<<<< HEAD\n  {"feature"', "merge conflict at line 13"),
        ("golf", "\n]\n}", "\n]\n}\n{}", "damaged at line 22"),
        ("votes", '"above": "1"', '"above": "0"', "overlap"),
        ("votes", '"above": "1"', '"above": "5"', "no value meets"),
        ("votes", '"above": "1"', '"above": "1.5"', "'1.5' is not a value of the kind 'int'"),
        ("votes", '"above": "1"', f'"above": "{"1" * 5000}"', "not a value of the kind 'int'"),
        ("votes", '"above": "1"', '"one_of": ["3"], "above": "1"', "more than one of"),
        ("votes", '"above": "5"', '"one_of": ["7"]', "mix categories and ranges"),
        ("votes", '{"10": 1.5}', '{"10": 2.5}', "votes of its branches don't add up"),
        ("votes", '{"10": 1.5}', '{"10": 1.5, "30": 1}', "name different labels"),
        ("every_kind", '"present": true', '"present": true, "missing": true', "take a missing"),
        ("every_kind", '"present": true', '"above": "1"', "the kind 'any' has none"),
        ("every_kind", '"2025-03-04"', '"2025-04-31"', "'2025-04-31' is not a value"),
        ("every_kind", ":00+00:00", ":00", "kind 'aware datetime'"),
        ("every_kind", '"5e-324"', '"nan"', "'nan' is not a value"),
        ("enums", '["SMALL"]', '["TINY"]', "'TINY' is not among the members"),
    ],
    ids=lambda one: one[:30],
)
def test_each_kind_of_damage_is_named(name, old, new, message):
    text = TEXTS.get(name, GOLF)
    assert old in text
    with pytest.raises(ft.ModelError, match=message):
        ft.from_json(text.replace(old, new, 1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("tree.json", "is not JSON: it starts 'tree.json'. Give a model file"),
        ("[]", "not a foldtree model"),
        ("null", "not a foldtree model"),
        ('{"a":' + "[" * 100_000 + "]" * 100_000 + "}", "not a foldtree model"),
        ('{"format": "foldtree", "version": 1, "task": "classification"}', "missing required"),
        (GOLF.replace('{"true": 4}', "[" * 100_000), "not a foldtree model|damaged"),
        (pickle.dumps(ft.build(ft.golf())), "not Unicode text"),
        ('"\ud800"', "not Unicode text"),
        (json.loads(GOLF), "Expected JSON text"),
        # Python 3.14 reads deep enough to reach the end.
        (
            '{"a":' + "[" * 100_000,
            "cut short" if sys.version_info >= (3, 14) else "not a foldtree model",
        ),
    ],
    ids=range(11),
)
def test_what_is_no_model_at_all(text, message):
    with pytest.raises(ft.ModelError, match=message):
        ft.from_json(text)


def test_a_file_cut_anywhere_is_said_to_be_cut_short():
    data = TEXTS["every_kind"].encode().rstrip()
    for size in range(1, len(data)):
        with pytest.raises(ft.ModelError, match="cut short"):
            ft.from_json(data[:size])


def test_no_line_of_a_node_can_be_lost_or_doubled_unnoticed():
    for text in (GOLF, TEXTS["every_kind"]):
        lines = text.splitlines()
        for at in range(lines.index('"nodes": [') + 1, len(lines) - 3):
            for times in (0, 2):
                with pytest.raises(ft.ModelError, match=r"at line \d+ \(node \d+\)"):
                    ft.from_json("\n".join([*lines[:at], *[lines[at]] * times, *lines[at + 1 :]]))


def test_names_in_a_file_are_never_imported_or_printed_raw():
    ft.from_json(TEXTS["enums"].replace("EARTH", "antigravity.fly"))
    assert "antigravity" not in sys.modules
    with pytest.raises(ft.ModelError) as caught:
        ft.from_json(GOLF.replace('"branches"', f'"\\u001b[31m{"x" * 9000}"'))
    assert str(caught.value).isprintable() and len(str(caught.value)) < 400


def types_for(name):
    return (FIXTURES | SECOND_FIXTURES)[name][1]


def refused_or_sound(text, types):
    """Whatever loads is a tree that can be used, and saved again."""
    own = regression if '"regression"' in str(text) else ft
    try:
        tree = own.from_json(text, **types)
    except ft.ModelError:
        return
    ft.explain(own.predict(tree, {"x": 3, "extreme": 5e-324, "size": 1}))
    assert len(own.rules(tree)) == len(own.leaves(own.from_json(text)))
    if own is ft:
        ft.simplify(tree)
    compile(ft.to_python(tree), "tree", "exec")
    try:
        saved = ft.to_json(tree)
    except ft.ModelError as error:
        assert "differ in kind" in str(error) and '"members"' in str(text)  # A mixed Enum's values.
    else:
        assert own.from_json(saved, **types) == tree


def places_in(part):
    keys = part if isinstance(part, dict) else range(len(part)) if isinstance(part, list) else ()
    for key in keys:
        yield part, key
        yield from places_in(part[key])


ODD = [None, True, False, 0, 1, 2, -1, 0.5, 1e200, 10**400, "", "1", "-0.0", "1e400", "é", [], {}]
WORDS = ["enum", "any", "float", "decimal", "text", "date", "manual", "missing", "present", "votes"]
many = settings(max_examples=settings().max_examples * 4)


@many
@pytest.mark.filterwarnings("ignore:.*has a gap")
@given(st.sampled_from(sorted(TEXTS)), st.randoms(use_true_random=True), st.booleans())
def test_mutated_structure(name, generator, typed):
    document = json.loads(TEXTS[name])
    if generator.random() < 0.5:  # Then more mutants get past the sums, to the checks behind them.
        for node in document["nodes"]:
            node["manual"] = True
    for _ in range(generator.randint(1, 2)):
        places = list(places_in(document))
        (part, key), (donor, its_key) = generator.choices(places, k=2)
        copied = json.loads(json.dumps(donor[its_key]))
        match generator.randrange(4):
            case 0:
                del part[key]
            case 1:
                part[key] = json.loads(json.dumps(generator.choice(ODD + WORDS)))
            case 2:
                part[key] = copied
            case _ if isinstance(part, dict):
                part[generator.choice([str(its_key), *WORDS])] = copied
            case _:
                part.insert(key, copied)
    refused_or_sound(json.dumps(document), types_for(name) if typed else {})


@many
@pytest.mark.filterwarnings("ignore:.*has a gap")
@given(
    st.sampled_from(sorted(TEXTS)), st.integers(0, 10**6), st.integers(0, 3), st.binary(max_size=2)
)
def test_mutated_bytes(name, position, lost, added):
    data = TEXTS[name].encode()
    at = position * 7919 % len(data)
    refused_or_sound(data[:at] + added + data[at + lost :], types_for(name))
