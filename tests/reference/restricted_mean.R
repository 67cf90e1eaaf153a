# Writes restricted_mean.json. Run in this folder: Rscript restricted_mean.R
library(survival)
set.seed(2)
group <- rep(c("A", "B", "C"), c(70, 60, 50))
# B's hazard falls with time and C's rises, so the curves cross. Coarse times give ties.
shape <- c(A = 1, B = 0.5, C = 3)[group]
death <- 30 * ceiling(rweibull(180, shape, 1200) / 30)
lost <- 30 * ceiling(runif(180, 300, 4000) / 30)
time <- unname(pmin(death, lost))
event <- unname(as.integer(death <= lost))

means <- function(horizon) {
  table <- summary(survfit(Surv(time, event) ~ group), rmean = horizon)$table
  list(horizon = horizon, mean = unname(table[, "rmean"]), error = unname(table[, "se(rmean)"]))
}
# 900 is a time of events, which a cut-off on that day must still count.
early <- survSplit(Surv(time, event) ~ group, data.frame(time, event, group), cut = 900)
early <- early[early$tstart == 0, ]

json <- function(x) {
  if (is.character(x)) x <- dQuote(x, FALSE)
  items <- if (is.list(x)) sapply(x, json) else as.character(x)
  if (!is.null(names(x))) return(paste0("{", toString(paste0('"', names(x), '": ', items)), "}"))
  if (length(x) > 1) paste0("[", toString(items), "]") else items
}
writeLines(json(list(
  time = time, event = event, group = group,
  means = lapply(c(900, 4 * 365.25), means),
  censored = list(
    events = sum(early$event),
    p = survdiff(Surv(time, event) ~ group, early)$pvalue,
    hazard_ratios = unname(exp(coef(coxph(Surv(time, event) ~ group, early))))
  )
)), "restricted_mean.json")
