# Usage: Rscript bglr_folds.R FOLDER ITERATIONS MODEL...
# Fits each model without each fold of FOLDER/records.csv, and writes the held-out values to FOLDER/predictions.csv.
suppressMessages(library(BGLR))
arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
iterations <- as.integer(arguments[2])
models <- arguments[-(1:2)]
set.seed(1)

records <- read.csv(file.path(folder, "records.csv"))
calls <- file.path(folder, "calls.bin")
X <- matrix(readBin(calls, "double", file.size(calls) / 4, size = 4), nrow(records))

predictions <- matrix(NA, nrow(records), length(models), dimnames = list(NULL, models))
for (fold in setdiff(records$fold, -1)) {
  tested <- records$fold == fold
  trained <- records[!tested, ]
  terms <- list()
  if ("fixed" %in% names(records)) terms$fixed <- list(~ factor(fixed), data = trained, model = "FIXED")
  if ("random" %in% names(records)) terms$random <- list(~ factor(random) - 1, data = trained, model = "BRR")
  for (model in models) {
    terms$markers <- list(X = X[!tested, ], model = model)
    # BGLR's residual variances are proportional to 1 / weights^2.
    fit <- BGLR(y = trained$y, ETA = terms, weights = sqrt(trained$weight), nIter = iterations,
                burnIn = iterations %/% 5, verbose = FALSE, saveAt = tempfile())
    predictions[tested, model] <- X[tested, ] %*% fit$ETA$markers$b
  }
}
write.csv(predictions, file.path(folder, "predictions.csv"), row.names = FALSE)
