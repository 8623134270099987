"""The tabs of the Label page, one module each."""
