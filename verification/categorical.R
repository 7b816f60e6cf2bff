# Usage: Rscript categorical.R FOLDER ITERATIONS MODEL
# Fits FOLDER's classes with that model. Prints the seconds of an iteration, and then each individual's marker value.
suppressMessages(library(BGLR))
arguments <- commandArgs(trailingOnly = TRUE)
iterations <- as.integer(arguments[2])
set.seed(1)

y <- scan(file.path(arguments[1], "classes.txt"), quiet = TRUE)
calls <- file.path(arguments[1], "calls.bin")
X <- matrix(readBin(calls, "double", file.size(calls) / 4, size = 4), length(y))

timed <- function(iterations) {
  seconds <- system.time(
    fit <- BGLR(y = y, response_type = "ordinal", ETA = list(list(X = X, model = arguments[3])), nIter = iterations,
                burnIn = iterations %/% 5, verbose = FALSE, saveAt = tempfile())
  )[["elapsed"]]
  list(seconds = seconds, values = X %*% fit$ETA[[1]]$b)
}
short <- timed(10)
long <- timed(iterations + 10)
cat((long$seconds - short$seconds) / iterations, long$values, "\n")
