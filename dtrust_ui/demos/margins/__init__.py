"""The Margins demo."""
