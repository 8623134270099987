"""The Side by side demo."""
