"""Pairs are read alike, however many lines are read at once."""

import random

from truncation.records.parsers.pairs import PairParser

VALUES = ["1", "", '"a b=c"', r'"say \"x\""', "f(x)", "a,b", "'q r'", "[1, 2]", "é", "a=b", '"open']


def test_lines_in_the_usual_order_are_read_as_each_would_be_alone():
    pick = random.Random(1)
    lines = [
        " ".join(f"{key}={pick.choice(VALUES) if pick.random() < 0.1 else 7}" for key in keys)
        for keys in pick.choices(["abcd", "dcba", "abcde", "a", ""], [30, 1, 1, 1, 1], k=900)
    ]
    parser = PairParser()
    parser.learn(lines[:50])
    together = parser.parse(lines, "ace").columns
    for name in "ace":
        assert list(together[name]) == [parser.parse([x], name).columns[name][0] for x in lines]
