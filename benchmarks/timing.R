# The median time of a call, on fresh arguments from `create_arguments`.
measure_median_ms <- function(f, create_arguments) {
  times <- numeric()
  while (sum(times) < 1 || (length(times) < 5 && sum(times) < 5)) {
    arguments <- create_arguments()
    start <- Sys.time()
    do.call(f, arguments)
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  median(times) * 1000
}

# Prints a row of a Markdown table.
print_row <- function(name, ms, other_ms, ratio) {
  figures <- signif(c(ms, other_ms, ratio), c(3, 3, 2))
  cat("|", paste(c(name, ifelse(is.na(figures), "", figures)), collapse = " | "), "|\n")
}
