# Writes survival.json. Run in this folder: Rscript survival.R
library(survival)
set.seed(1)
n <- 90
group <- sample(0:2, n, replace = TRUE)
x <- round(cbind(rnorm(n), rexp(n)^2, rbinom(n, 1, 0.2), rnorm(n, 60, 10)), 3)
# Coarse times tie events with each other and with censoring, and some fall at zero.
time <- floor(8 * rexp(n, exp(0.5 * group + 0.6 * x[, 1])))
event <- rbinom(n, 1, 0.7)
site <- sample(0:1, n, replace = TRUE)
y <- Surv(time, event)
tight <- coxph.control(eps = 1e-11, iter.max = 100)

curves <- lapply(0:2, function(g) {
  fit <- survfit(y[group == g] ~ 1, conf.type = "log-log")
  list(time = fit$time, survival = fit$surv, lower = fit$lower, upper = fit$upper,
       at_risk = fit$n.risk, medians = unname(summary(fit)$table[c("median", "0.95LCL", "0.95UCL")]))
})
plain <- survdiff(y ~ group)
each <- t(apply(x, 2, function(column) {
  fit <- coxph(y ~ column, control = tight)
  c(coef(fit), sqrt(vcov(fit)), summary(fit)$sctest["pvalue"])
}))
full <- coxph(y ~ x[, 1] + x[, 4] + factor(group), control = tight)
nested <- coxph(y ~ x[, 1] + x[, 4], control = tight)
crossed <- coxph(y ~ factor(group) + factor(group):site, control = tight)
additive <- coxph(y ~ factor(group) + site, control = tight)

jsonlite::write_json(list(
  time = time, event = event, group = group, site = site, x = x, curves = curves,
  logrank = list(statistic = plain$chisq, p = plain$pvalue, expected = plain$exp),
  stratified_p = survdiff(y ~ group + strata(site))$pvalue,
  each = unname(each),
  full = list(coefficients = unname(coef(full)), errors = unname(sqrt(diag(vcov(full)))),
              group_p = anova(nested, full)[2, 4], zph = unname(cox.zph(full)$table[, "p"])),
  interaction = list(coefficients = unname(coef(crossed)[3:5]), p = anova(additive, crossed)[2, 4]),
  concordance = concordance(y ~ round(x[, 1]), reverse = TRUE)$concordance,
  stratified_concordance = concordance(y ~ x[, 1] + strata(site), reverse = TRUE)$concordance
), "survival.json", digits = NA, auto_unbox = TRUE, na = "null")
