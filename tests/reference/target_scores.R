# Writes target_scores.json. Run in this folder: Rscript target_scores.R
library(survival)
set.seed(2)
n <- 60
x <- round(matrix(rnorm(4 * n), n), 2)
# Coarse times and risks tie events with each other, with censoring and with other risks.
time <- 1 + floor(8 * rexp(n, exp(0.7 * x[, 1] + 0.5 * x[, 2])))
event <- rbinom(n, 1, 0.7)
risk <- round(x[, 1], 1)
y <- Surv(time, event)
days <- c(2, 5.5, 9)

# The first column is free. The others have prior variances of 0.5, 0.02 and 0.02.
ridge <- coxph(y ~ x[, 1] + ridge(x[, 2], theta = 2, scale = FALSE) +
                 ridge(x[, 3], x[, 4], theta = 50, scale = FALSE), ties = "breslow")
fixed <- coxph(y ~ risk, init = 1, iter.max = 0, ties = "breslow")
survival <- summary(survfit(fixed, data.frame(risk = risk), ctype = 1), times = days)$surv
over_time <- sapply(seq_along(days), function(i) {
  free <- as.numeric(time > days[i])
  # Redistribute to the right, with those who outlive the day counted as fully observed.
  w <- rttright(Surv(pmin(time, days[i] + 0.1), pmax(event, free)) ~ 1)
  w <- w / sum(w)
  c(sum(w * (free - survival[i, ])^2),
    concordance(free ~ risk, weights = w, subset = w > 0, reverse = TRUE)$concordance)
})

values <- list(
  x = t(x), time = time, event = event, risk = risk, days = days, ridge = coef(ridge),
  log_likelihood = fixed$loglik[1], survival = survival,
  influence = concordance(y ~ risk, reverse = TRUE, influence = 1)$dfbeta,
  brier = over_time[1, ], auc = over_time[2, ]
)
entries <- sapply(values, function(v) paste(signif(c(v), 8), collapse = ","))
writeLines(paste0("{", paste0('"', names(values), '":[', entries, "]", collapse = ","), "}"),
           "target_scores.json")
