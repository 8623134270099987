"""The Label page. A `row` is a zero-based index into the data rows of a job's table."""
