"""The Hinted SVM demo."""
