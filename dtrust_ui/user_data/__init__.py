"""The Your data page: an uploaded file or a drawing, as a data set for the other pages."""
