"""Defaults that the command line and the Python functions share."""

METHOD = "bayes-r"
COMPARED = ("bayes-r", "two-step", "snp-blup", "bayes-a", "lasso")
FOLDS = 5
MIN_MAF = 0.01
MIN_OVERLAP = 0.5
CHAINS = 4
SEED = 1
DESIGN = "custom"
REPLICATES = 5
