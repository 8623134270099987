"""Labelling jobs: the SQLite store, the learner that chooses queries, blind checks and downloads.

In this package, a `row` is a zero-based index into the data rows of a job's table.
"""
