"""The D-TRUST demo."""
