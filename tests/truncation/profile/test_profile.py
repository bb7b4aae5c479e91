"""A profile is bounded, merges, and does not depend on how its log was split."""

import random

import pytest

from tests.support.digests import digest, text_of
from tests.support.service_logs import service_log
from truncation.group.record_blocks import RecordBlocks
from truncation.profile import profile
from truncation.profile.profile import Profile


@pytest.fixture
def small_samples(monkeypatch):
    monkeypatch.setattr(profile, "_LARGE", (400, 30_000))
    monkeypatch.setattr(profile, "_SMALL", (20, 30_000))


def blocks_of(lines, sizes):
    blocks, start = RecordBlocks(), 0
    for size in sizes:
        yield from blocks.feed(text_of(lines[start : start + size]).encode())
        yield from blocks.flush()
        start += size


def profile_of(blocks):
    made = Profile()
    for block in blocks:
        made.add(block, [n for n, status in enumerate(block.statuses) if (status or 0) >= 500])
    return made


def contents(made):
    samples = made.everything, made.errors, *(one for _, one in sorted(made.refusals.items()))
    return made.statuses, [(one.total, one.lines) for one in samples]


@pytest.mark.parametrize("seed", range(3))
def test_merging_the_profiles_of_parts_is_the_same_as_one_pass(small_samples, seed):
    lines, pick = service_log("refusals", count=2500, seed=seed), random.Random(seed)
    merged = Profile()
    for block in blocks_of(lines, [pick.randint(200, 900) for _ in range(20)]):
        merged.merge(profile_of([block]))
    assert contents(merged) == contents(profile_of(blocks_of(lines, [len(lines)])))
    assert merged.everything.total == len(lines)
    assert 50 < len(merged.everything.lines) <= 400


def test_chunking_changes_no_finding(small_samples):
    lines = service_log("errors on a host", count=3000)
    whole, *others = (digest(lines, "cat a.log", chunk=size) for size in (1 << 20, 977, 70_001))
    assert whole.findings
    assert others == [whole, whole]
