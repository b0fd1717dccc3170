"""Study files, data formats and atomic writers."""
