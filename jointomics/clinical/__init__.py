"""Clinical covariates: imputation, encoding, formulas and prognostic indices."""
