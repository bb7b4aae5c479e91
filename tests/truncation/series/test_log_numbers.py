from tests.support import metrics as m
from tests.support.digests import digest


def test_a_duration_keeps_the_word_that_the_log_has_for_it():
    log = [
        f'{m.moment(n):%F %T} INFO "GET /cart HTTP/1.1" status: 200 time: {ms:.0f} ms'
        for n, ms in enumerate(m.steady(size=200) + m.steady(size=100, level=900))
    ]
    [finding] = digest(log).findings
    assert finding.text.startswith("duration (time) rose 2")
    assert finding.line == 201
