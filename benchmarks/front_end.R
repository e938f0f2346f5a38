# Times the R front end. clobe's times were recorded on another machine, also with two cores.
library(pyclobe)
source("benchmarks/timing.R")

t <- c(0.1, -0.1)
rows <- function(n, k) matrix(runif(n * k), n)
semiorder_cube <- orderings(6)$inequality_matrices
draw_patterns <- function(n) semiorder_cube[, , sample(dim(semiorder_cube)[3], n)]
create_gdistance_arguments <- function(n) list(draw_patterns(100), draw_patterns(n), 38703, 0.5, rep(0.01, 100))
scale <- function(k, thresholds = t) list(sample(0:10) / 10, k, thresholds)

report_workload <- function(name, f, create_arguments, clobe = NA) {
  ms <- measure_median_ms(f, create_arguments)
  print_row(name, ms, clobe, clobe / ms)
}

cat("| Workload | Front end, ms | clobe, recorded ms | Ratio |\n| --- | ---: | ---: | ---: |\n")
empty <- reticulate::py_eval("lambda *arguments: None")
report_workload("An empty reticulate call", empty, \() list("imac", 1))
report_workload("`imac`, one vector of 5", imac, \() list(runif(5), t), 0.002)
report_workload("`imac_rows`, 100,000 x 5", imac_rows, \() list(rows(1e5, 5), t), 514)
report_workload("`patterns`, 354 x 5", patterns, \() list(rows(354, 5), t), 6.2)
report_workload("`patterns`, 1,000,000 x 5", patterns, \() list(rows(1e6, 5), t))
report_workload("`gdistance`, 2 against 3", gdistance, \() list(draw_patterns(2), draw_patterns(3), 38703, 0.5, c(0.5, 0.5)))
report_workload("`gdistance`, 100 against 1,000", gdistance, \() create_gdistance_arguments(1000), 1.8)
report_workload("`gdistance`, 100 against 38,703", gdistance, \() create_gdistance_arguments(38703), 78)
report_workload("`pattern_distance`, 5,000 x 5,000", pattern_distance, \() list(draw_patterns(5000), draw_patterns(5000)), 636)
report_workload("`orderings`, 5", orderings, \() list(5), 0.58)
report_workload("`orderings`, 7", orderings, \() list(7), 862)
report_workload("`orderings`, 8, weak", orderings, \() list(8, "weak"), 635)
report_workload("`brutes`, 11 values, k = 5", brutes, \() scale(5), 3.5)
report_workload("`brutes`, 11 values, k = 7", brutes, \() scale(7), 847)
report_workload("`brutes`, 11 values, k = 6, (0.2, -0.1)", brutes, \() scale(6, c(0.2, -0.1)), 47)
report_workload("R's own `numeric()` of the size of `orderings(7)`", numeric, \() list(49 * 763099))

human <- patterns(demo_people(), 0.125)
trials <- read.csv(demo_files()$trials)
report_workload("`proportions`, 120 people", \(x) {
  proportions(x, stimulus = "stimulus", response = "response", target = "rare")
}, \() list(trials))
report_workload("`compare`, three files", compare, \() list(human, demo_files()$models))
report_workload("`compare`, 1,000,000 outputs", compare, \() list(human, list(m = rows(1e6, 4))))

# The demo's attention model, written in R.
bounds <- list(bias = c(-0.7, 0.7), a = c(0, 2), b = c(0, 3.5), c = c(0, 3.5), shift = c(0, 1))
on_rows <- \(p) plogis(p[, 1] + cbind(-p[, 2], -p[, 3], p[, 5] * p[, 4] - (1 - p[, 5]) * p[, 3], p[, 4]))
on_one <- \(p) plogis(p[[1]] + c(-p[[2]], -p[[3]], p[[5]] * p[[4]] - (1 - p[[5]]) * p[[3]], p[[4]]))
for (batched in c(TRUE, FALSE)) {
  name <- paste("`explore`, 20,000 evaluations of an R function of a", if (batched) "matrix" else "vector")
  model <- if (batched) on_rows else on_one
  report_workload(name, explore, \() list(model, bounds, like = human, evaluations = 20000, batched = batched))
}
report_workload("A loop of 20,000 random draws through `imac`", \() {
  for (i in 1:20000) imac(c(0.5, on_one(sapply(bounds, \(b) runif(1, b[1], b[2])))), 0.125)
}, list)
