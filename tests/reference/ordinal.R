# Writes ordinal.json: fits of data.csv by ordinal::clm with nominal, scale and offset terms.
suppressMessages({library(ordinal); library(jsonlite)})

d <- read.csv("data.csv")
d$level <- ordered(d$y_ordinal)
new <- data.frame(x1 = c(0, 1, 1), x2 = c(0, 0.5, -1.5), x3 = c(0, -0.5, 0.8))
tight <- clm.control(gradTol = 1e-10, relTol = 1e-10)

case <- function(f, ...) {
  se <- sqrt(diag(vcov(f)))
  list(arguments = list(link = f$link, ...), loglik = f$logLik, df = length(f$coefficients),
       coef = as.list(f$beta), se = as.list(se[length(f$alpha) + seq_along(f$beta)]),
       scale_coef = I(as.numeric(f$zeta)), scale_se = I(as.numeric(tail(se, length(f$zeta)))),
       probabilities = unname(predict(f, new)$fit))
}
cases <- list()
for (link in c("logit", "probit", "cloglog")) cases <- c(cases, list(
  case(clm(level ~ x2 + x3, nominal = ~x1, data = d, link = link, control = tight), varying = "x1"),
  case(clm(level ~ x2 + x3, nominal = ~x1, data = d, link = link, control = tight), strata = "x1"),
  case(clm(level ~ x2, nominal = ~x1 + x3, data = d, link = link, control = tight),
       varying = c("x1", "x3")),
  case(clm(level ~ x1 + x2 + x3, scale = ~x1 + x3, data = d, link = link, control = tight),
       scale = c("x1", "x3")),
  case(clm(level ~ x2 + x3, nominal = ~x1, scale = ~x2, data = d, link = link, control = tight),
       varying = "x1", scale = "x2"),
  case(clm(level ~ x1 + x3 + offset(x2), scale = ~x1, data = d, link = link, control = tight),
       offset = "x2", scale = "x1")
))
write_json(list(version = format(packageVersion("ordinal")), cases = cases), "ordinal.json",
           auto_unbox = TRUE, digits = I(12))
