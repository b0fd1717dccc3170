"""What is fitted on training patients and predicts for others."""
