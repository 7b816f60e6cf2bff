# Usage: Rscript bglr.R FOLDER MODEL:ITERATIONS...
# Fits FOLDER's files with each model. Prints a line for each: the seconds of one iteration, then h2 in each iteration.
suppressMessages(library(BGLR))
arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
set.seed(1)

records <- read.csv(file.path(folder, "phenotypes.csv"))
n <- nrow(records)
p <- length(readLines(file.path(folder, "genotypes.bim")))
bed <- file(file.path(folder, "genotypes.bed"), "rb")
invisible(readBin(bed, "raw", 3))
copies <- matrix(c(2, NA, 1, 0)[outer(0:3, 0:255, function(k, byte) byte %/% 4^k %% 4) + 1], 4)
X <- matrix(0, n, p)
for (j in seq_len(p)) {
  calls <- copies[, as.integer(readBin(bed, "raw", ceiling(n / 4))) + 1][seq_len(n)]
  X[, j] <- calls - mean(calls)
}
close(bed)

fit <- function(model, iterations) {
  term <- list(X = X, model = model)
  if (model == "BRR_sets") term$sets <- scan(file.path(folder, "groups.txt"), quiet = TRUE)
  # BGLR reads the clock just before its loop and closes its logs just after, so those two hooks time the loop alone.
  # In place of logging the residual variance, the third takes h2 from the variance of the genetic values.
  started <- ended <- NULL
  h2 <- numeric(0)
  hooks <- list(
    proc.time = function() {
      started <<- Sys.time()
      proc.time()
    },
    close = function(connection) {
      if (!is.null(started) && is.null(ended)) ended <<- Sys.time()
      close(connection)
    },
    write = function(x, file, ...) {
      loop <- parent.frame()
      if (!is.null(started) && identical(file, loop$fileOutVarE)) {
        genetic <- var(loop$yStar - loop$e)
        h2[length(h2) + 1] <<- genetic / (genetic + loop$varE)
      }
    }
  )
  timed <- BGLR
  environment(timed) <- list2env(hooks, parent = environment(BGLR))
  timed(y = records$y, ETA = list(term), nIter = iterations, burnIn = iterations %/% 5, thin = 1, verbose = FALSE,
        saveAt = tempfile())
  stopifnot(!is.null(ended), length(h2) == iterations)
  cat(as.numeric(ended - started, units = "secs") / iterations, h2, "\n")
}

for (job in strsplit(arguments[-1], ":")) {
  fit(job[1], as.integer(job[2]))
  invisible(gc())
}
