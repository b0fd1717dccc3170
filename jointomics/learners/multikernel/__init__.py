"""Censored log time as fixed effects plus one random effect for each omics kernel, by Gibbs sampling."""
