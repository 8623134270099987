"""What the demos share: their base classes, runs, layers and captions."""
