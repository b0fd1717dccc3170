"""How classifiers of good and poor outcome are judged and compared."""
