# Fits the data in a folder once for each threshold on standard input, and answers with the
# seconds, the count of the coefficients, and the coefficients as doubles.
suppressMessages(library(glmnet))
arguments <- commandArgs(TRUE)
setting <- setNames(as.numeric(arguments[-1]), c("cols", "lambda", "alpha", "points"))
load_doubles <- function(name) {
  path <- file.path(arguments[1], name)
  readBin(path, "double", file.size(path) / 8)
}
y <- factor(load_doubles("y"))
shape <- c(length(y), setting[["cols"]])
X <- if (file.exists(file.path(arguments[1], "p"))) {
  Matrix::sparseMatrix(i = load_doubles("i"), p = load_doubles("p"), x = load_doubles("x"),
                       dims = shape, index1 = FALSE)
} else {
  array(load_doubles("x"), shape)
}
family <- if (nlevels(y) > 2) "multinomial" else "binomial"
lambda <- setting[["lambda"]] * 2^seq(setting[["points"]] - 1, 0)
invisible(glmnet(diag(20), gl(2, 10), family = "binomial")) # loads its code

questions <- file("stdin", "r")
answers <- file("/dev/stdout", "wb", raw = TRUE)
say <- function(...) writeBin(charToRaw(paste(..., "\n")), answers)
say("ready")
flush(answers)
while (length(threshold <- readLines(questions, 1))) {
  start <- Sys.time()
  fit <- glmnet(X, y, family, alpha = setting[["alpha"]], lambda = lambda, standardize = FALSE,
                thresh = as.numeric(threshold), maxit = 1e8)
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  paths <- if (family == "binomial") list(coef(fit)) else coef(fit)
  coefficients <- unlist(lapply(paths, function(path) unname(path[, ncol(path)])))
  say(seconds, length(coefficients))
  writeBin(coefficients, answers)
  flush(answers)
}
