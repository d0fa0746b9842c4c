from functools import partial

import toolz

import foldtree as ft


def test_flow_passes_the_value_first_and_then_the_arguments():
    start = ft.flow(ft.golf())
    sunny = start.then(ft.where, {"outlook": "sunny"})
    assert sunny.then(ft.build, ignore=["windy"]).value == ft.build(sunny.value, ignore=["windy"])
    assert (len(start.value), len(sunny.value)) == (14, 5)


def test_an_option_may_be_called_function_or_self():
    assert ft.flow({}).then(dict, function=1, self=2).value == {"function": 1, "self": 2}


def test_plain_toolz_composes_the_same_functions():
    stump = ft.build(ft.golf(), max_depth=1)
    assert toolz.pipe(ft.golf(), partial(ft.build, max_depth=1)) == stump
    assert toolz.compose(len, ft.leaves, toolz.curry(ft.build)(max_depth=1))(ft.golf()) == 3
    for decide in (toolz.curry(ft.predict)(ft.build(ft.golf())), ft.predictor(ft.build(ft.golf()))):
        guesses = toolz.map(
            toolz.compose(ft.best_guess, decide), (one.features for one in ft.golf())
        )
        assert list(guesses) == [one.label for one in ft.golf()]
