from collections import Counter
from statistics import fmean

import pytest

import foldtree as ft
from tests.examples import table

SAMPLES = table("aaab" * 25, day=range(100), person=[at % 20 for at in range(100)])


def seen(part, name):
    return {one.features[name] for one in part}


def test_each_part_gets_its_share_of_each_label_whatever_the_order():
    train, test = ft.holdout(SAMPLES, share=0.2)
    assert Counter(one.label for one in test) == {"a": 15, "b": 5}
    assert seen(train, "day") == set(range(100)) - seen(test, "day")
    assert set(seen(ft.holdout(SAMPLES[::-1], share=0.2)[1], "day")) == seen(test, "day")
    assert seen(ft.holdout(SAMPLES, share=0.2, seed=1)[1], "day") != seen(test, "day")
    assert len(ft.holdout(SAMPLES, share=0.37)[1]) == 37


def test_it_is_a_fold_of_cross_validate():
    given = []
    ft.cross_validate(SAMPLES, lambda part: given.append(part) or ft.build(part), folds=5)
    assert ft.holdout(SAMPLES, share=0.2)[0] == given[0]


def test_a_group_stays_together_and_is_never_asked_about():
    train, test = ft.holdout(SAMPLES, group="person")
    assert (len(test), seen(train, "person") & seen(test, "person")) == (30, set())
    assert "person" not in ft.importances(ft.build(train))


def test_the_latest_rows_are_held_out_and_labels_may_be_numbers():
    numbers = [ft.Sample(one.features, at / 7) for at, one in enumerate(SAMPLES)]
    assert seen(ft.holdout(numbers, time="day")[1], "day") == set(range(70, 100))


@pytest.mark.parametrize(("samples", "share"), [(SAMPLES, 0), (SAMPLES, 30), (SAMPLES[:1], 0.5)])
def test_a_share_must_leave_two_parts(samples, share):
    with pytest.raises(ft.DataError, match="share"):
        ft.holdout(samples, share=share)


def test_whole_prices_are_numbers_and_not_thousands_of_labels():
    _, held = ft.holdout(ft.Sample({"x": at % 7}, 100 * at) for at in range(3_000))
    assert len(held) == 900 and fmean(one.label for one in held) == pytest.approx(150_000, rel=0.02)
