"""Finds where a series of numbers stepped, spiked or drifted, or is unlike its peers.

    Series ─► detector.find_changes ─► Change ─► findings.series_findings ─► Finding
              cycles      takes out what repeats each day, or at any other period
              steps       finds new levels
              outages     finds falls to nothing
              noise       finds where it became noisier, or flat
              spikes      finds brief rises and dips
              drifts      finds gradual movement
              gaps        finds missing samples
              recurrence  drops what the series does often, or on a schedule

`series_findings` takes many series, and also compares them with `peers`. `find_changes` takes bare
numbers. Each test measures a movement against the same series' other movements of that duration,
so it assumes no distribution, and what a series often does is background.
"""
