# Times one of R's functions on the data in a folder, and prints the time and the answer as JSON.
suppressMessages({library(rms); library(ordinal); library(jsonlite)})

arguments <- commandArgs(trailingOnly = TRUE)
read <- function(name) {
  path <- file.path(arguments[2], name)
  readBin(path, "double", file.size(path) / 8)
}
lower <- read("lower")
upper <- read("upper")
X <- matrix(read("X"), length(lower), byrow = TRUE)
colnames(X) <- paste0("x", seq_len(ncol(X)))
d <- data.frame(X, y = lower)
formula <- function(response) reformulate(colnames(X), response)

# Each job returns the call to time, and that call returns the numbers to compare.
limits <- function(summarise) function() {
  f <- orm(formula("y"), data = d, x = TRUE, y = TRUE)
  function() as.numeric(attr(summarise(f, X[1:200, ]), "limits")$lower)
}
jobs <- list(
  orm.fit = function() function() tail(coef(orm.fit(X, lower, compstats = FALSE)), ncol(X)),
  Ocens = function() function() {
    tail(coef(orm(formula("Ocens(lower, upper)"), data = d, compstats = FALSE)), ncol(X))
  },
  Mean = limits(function(f, rows) Mean(f)(X = rows, conf.int = 0.95)),
  Quantile = limits(function(f, rows) Quantile(f)(0.5, X = rows, conf.int = 0.95)),
  clm.nominal = function() function() {
    clm(reformulate(colnames(X)[-(1:2)], "ordered(y)"), nominal = ~x1 + x2, data = d)$beta
  },
  clm.scale = function() function() clm(formula("ordered(y)"), scale = ~x1 + x2 + x3, data = d)$beta,
  clm = function() function() clm(formula("ordered(y)"), data = d)$beta
)

call <- jobs[[arguments[1]]]()
times <- c()
while (sum(times) < 1 || (length(times) < 3 && sum(times) < 10)) {
  start <- Sys.time()
  answer <- call()
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(toJSON(list(seconds = median(times), answer = unname(answer)), digits = NA))
