# Times every function of the R front end on the studies of calls.py, beside its floor: one copy of
# its arguments and of its result. Arguments choose the calls whose name has that text.
library(pyclobe)
source("benchmarks/timing.R")

invisible(fubini(1)) # starts Python
studies <- reticulate::import_from_path("calls", "benchmarks")
grDevices::pdf(NULL)

create_calls <- function(directory, k, runs) {
  path <- \(name) file.path(directory, name)
  files <- list(mixed = path("mixed.csv"), free = path("free.csv"))
  trials <- read.csv(path("trials.csv"))
  outputs <- lapply(files, read.csv)
  values <- as.matrix(outputs$free)
  t <- studies$THRESHOLD
  design <- list(stimulus = "cue", stimuli = colnames(values), anchor = 0.5)
  read_people <- \(x) do.call(proportions, c(list(x, response = "said", target = "rare"), design))
  people <- read_people(trials)
  n <- nrow(as.data.frame(people))
  human <- patterns(people, t)
  sets <- lapply(files, read_patterns, t, anchor = 0.5)
  plain <- patterns(values, t)$inequality_matrices
  result <- compare(human, sets)
  mixing <- cos(outer(1:4, seq_len(k)))
  model <- \(p) plogis(p %*% mixing)
  bounds <- list(a = c(-2, 2), b = c(-2, 2), c = c(-2, 2), d = c(-2, 2))
  search <- \() explore(model, bounds, like = human, evaluations = runs / 5)
  found <- search()
  zone <- split_half(human)
  outlook <- forecast(human)
  partitions <- pitman_yor_sample(60, 2.5, 0.4, n)
  halves <- lapply(0:1, \(i) subset(people, seq_len(n) %% 2 == i))
  write_patterns(sets$free, path("patterns.csv"))
  list(
    imac = list(imac, values[1, ], t),
    imac_rows = list(imac_rows, values, t),
    patterns = list(patterns, values, t),
    `patterns, people` = list(patterns, people, t),
    gdistance = list(gdistance, plain[, , 1:100], plain, semiorders(k), 0.5, rep(0.01, 100)),
    pattern_distance = list(pattern_distance, plain[, , 1:100], plain),
    orderings = list(orderings, k + 1),
    brutes = list(brutes, 0:10, k + 1, 1.5),
    stirling2 = list(stirling2, 2 * k, k),
    fubini = list(fubini, 2 * k),
    semiorders = list(semiorders, 2 * k),
    Rule = list(Rule, t),
    Universe = list(\() Universe(k, t, trials = 10, anchor = 0.5)),
    has_patterns = list(has_patterns, sets$free, sets$mixed),
    Ops = list(`|`, sets$free, sets$mixed),
    labels = list(labels, sets$free),
    as.data.frame = list(as.data.frame, sets$free),
    print = list(\(x) capture.output(print(x)), sets$free),
    subset = list(\(x) subset(x, A > 0.5), people),
    read_table = list(read_table, path("trials.csv")),
    proportions = list(read_people, path("trials.csv")),
    `proportions, a frame` = list(read_people, trials),
    means = list(\(x) do.call(means, c(list(x, measure = "rt"), design)), trials),
    `read_patterns, outputs` = list(read_patterns, files$free, t),
    `read_patterns, csv` = list(read_patterns, path("patterns.csv")),
    write_patterns = list(write_patterns, sets$free, path("patterns.csv")),
    compare = list(compare, human, sets),
    `compare, frames` = list(compare, human, outputs),
    `compare, files` = list(compare, human, files),
    misses = list(misses, result, "mixed"),
    ceilings = list(ceilings, result),
    report = list(report, result, path("report.html")),
    sweep = list(sweep, people, outputs, c(0.05, 0.15, 0.25)),
    split_half = list(split_half, human),
    judge = list(judge, zone, 0.8, 0.1),
    replication = list(replication, human),
    recovery = list(recovery, sets, human),
    compare_groups = list(compare_groups, halves[[1]], halves[[2]], thresholds = t),
    explore = list(search),
    parameters = list(parameters, found, 1),
    forecast = list(forecast, sets$free),
    rows_needed = list(rows_needed, outlook, 0.95),
    discovery_curve = list(discovery_curve, outlook),
    pitman_yor_sample = list(pitman_yor_sample, 60, 2.5, 0.4, n),
    pitman_yor_log_density = list(pitman_yor_log_density, partitions[1, ], 2.5, 0.4),
    pitman_yor_fit = list(pitman_yor_fit, partitions),
    plot = list(plot, result),
    plot_weights = list(plot_weights, result),
    plot_frequencies = list(plot_frequencies, result),
    plot_pattern = list(plot_pattern, sets$free),
    plot_slice = list(plot_slice, found, "a", "b", model)
  )
}

copy <- function(value) {
  is_file <- is.character(value) && length(value) == 1 && file.exists(value)
  if (is_file) readBin(value, "raw", file.size(value)) else serialize(value, NULL, xdr = FALSE)
}

only <- paste(commandArgs(trailingOnly = TRUE), collapse = "|")
cat("| Workload | Front end, ms | Floor, ms | Ratio |\n| --- | ---: | ---: | ---: |\n")
for (size in names(studies$SIZES)) {
  dir.create(directory <- tempfile())
  studies$write_study(reticulate::import("pathlib")$Path(directory), size)
  calls <- create_calls(directory, studies$SIZES[[size]][[2]], studies$SIZES[[size]][[3]])
  for (name in grep(only, names(calls), value = TRUE)) {
    f <- calls[[name]][[1]]
    arguments <- calls[[name]][-1]
    both <- c(arguments, list(do.call(f, arguments)))
    floor <- measure_median_ms(\() lapply(both, copy), list)
    ms <- measure_median_ms(f, \() arguments)
    print_row(sprintf("`%s`, %s", name, size), ms, floor, ms / floor)
  }
}
