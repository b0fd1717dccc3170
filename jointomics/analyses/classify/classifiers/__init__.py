"""Classifiers of good and poor outcome, and the ways to integrate expression with clinical data."""
