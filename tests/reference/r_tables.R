# Writes r_tables/, the R files that the reader is tested on: Rscript r_tables.R
genes <- c("TP53", "EGFR", "MYC")
mrna <- matrix(c(1.5, 0.125, 7, -2.25, 3, 8.75, NA, 4.5, -0.5), 3,
               dimnames = list(genes, c("007", "012", "P3")))
counts <- matrix(c(100L, 250L, NA, 7L, 900L, 31L, 5L, 64L, 2L), 3, dimnames = dimnames(mrna))
clinical <- data.frame(sample = colnames(mrna), age = c(50L, NA, 70L),
                       sex = factor(c("female", "male", "female")),
                       enrolled = as.Date(c("2020-01-31", NA, "2021-06-01")))
saveRDS(mrna, "r_tables/matrix.rds")
saveRDS(counts, "r_tables/integers.rds")
saveRDS(data.frame(gene = genes, mrna, row.names = NULL, check.names = FALSE),
        "r_tables/data_frame.rds", compress = "xz")
saveRDS(as.data.frame(t(mrna)), "r_tables/row_names.rds")
saveRDS(clinical, "r_tables/clinical.rds")
saveRDS(1:3, "r_tables/vector.rds")
save(mrna, file = "r_tables/one.RData")
save(mrna, clinical, file = "r_tables/two.RData")
