# Writes group_statistics.json. Run it in this folder; it needs limma, e1071 and jsonlite.
suppressMessages({library(limma); library(e1071); library(jsonlite)})
set.seed(1)

# Features by patients, with unequal groups, unequal variances, ties and missing cells.
group <- factor(rep(1:4, c(9, 6, 3, 2)))
x <- matrix(rnorm(30 * 20), 30) * sqrt(4 / rchisq(30, 4)) + outer(seq(0, 3, length = 30), c(0, 1, -1, 0.3)[group])
x <- round(x, 1)
x[cbind(sample(28, 12), sample(15, 12))] <- NA
x[29, group == 4] <- NA

moderated <- function(x) {
  fits <- lapply(levels(group), function(g) suppressWarnings(eBayes(lmFit(x, cbind(1, group == g)))))
  list(t = t(sapply(fits, function(f) f$t[, 2])), p = t(sapply(fits, function(f) f$p.value[, 2])))
}
pairs <- apply(combn(4, 2), 2, function(p) paste(p[2], p[1], sep = "-"))
by_feature <- function(f) apply(x, 1, f)
# These variances hardly differ, so the prior has infinite degrees of freedom.
alike <- round(t(scale(matrix(rnorm(8 * 20), 20))), 2)
betas <- round(matrix(rbeta(12 * 20, 2, 2), 12), 2)
ranges <- expand.grid(q = c(0.2, 1, 2.5, 4, 6, 9), groups = c(2, 3, 5, 10, 20), df = c(10, 40, 1000))
tables <- rbind(c(3, 1, 1, 3), c(0, 10, 0, 12), c(10, 0, 0, 10), c(0, 0, 4, 5), c(170, 331, 10, 474),
                c(5, 5, 5, 5), matrix(rpois(120, c(2, 9, 30, 200, 4)), ncol = 4))
counts <- matrix(c(20, 15, 9, 11, 30, 8, 7, 12, 25, 14, 10, 13), 3)
sparse <- matrix(c(5, 0, 1, 1, 4, 0, 0, 2, 3), 3)
p <- c(runif(15)^3, NA, 0.02, 0.02)

signature <- round(matrix(rlnorm(40 * 4, 3, 1.5), 40), 1)
mixtures <- round(signature %*% matrix(runif(4 * 5), 4) * rlnorm(200, 0, 0.3), 1)
deconvolve <- function(y) {
  s <- (signature - mean(signature)) / sd(signature)
  y <- (y - mean(y)) / sd(y)
  fits <- sapply(c(0.25, 0.5, 0.75), function(nu) {
    fit <- svm(s, y, type = "nu-regression", kernel = "linear", nu = nu, scale = FALSE, tolerance = 1e-6)
    w <- pmax(drop(t(fit$coefs) %*% fit$SV), 0)
    w / sum(w)
  })
  fits[, which.min(colMeans((s %*% fits - y)^2))]
}

write_json(list(
  values = t(x), codes = as.integer(group) - 1,
  anova_f = by_feature(function(y) anova(lm(y ~ group))$F[1]),
  anova_p = by_feature(function(y) anova(lm(y ~ group))$P[1]),
  kruskal_p = by_feature(function(y) kruskal.test(y, group)$p.value),
  tukey_p = by_feature(function(y) unname(TukeyHSD(aov(y ~ group))$group[, "p adj"][pairs])),
  moderated = moderated(x), alike = t(alike), alike_moderated = moderated(alike),
  betas = t(betas), betas_moderated = moderated(log2(normalizeQuantiles(betas))),
  normalised = t(normalizeQuantiles(x)),
  ranges = cbind(as.matrix(ranges), ptukey(ranges$q, ranges$groups, ranges$df, lower.tail = FALSE)),
  tables = tables, fisher_p = apply(tables, 1, function(t) fisher.test(matrix(t, 2))$p.value),
  counts = counts, chi_squared = unname(unlist(chisq.test(counts)[c("statistic", "p.value")])),
  sparse = sparse, sparse_p = chisq.test(sparse, simulate.p.value = TRUE, B = 1e6)$p.value,
  p = p, q = p.adjust(p, "BH"),
  signature = signature, mixtures = t(mixtures), fractions = t(apply(mixtures, 2, deconvolve))
), "group_statistics.json", digits = I(10), na = "null", auto_unbox = TRUE)
