"""Stage 1: from the bytes of a file to rows of cells. One module per format."""
