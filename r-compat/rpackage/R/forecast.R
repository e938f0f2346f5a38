#' Forecast the patterns not yet seen
#'
#' Have enough people been tested? Have enough random runs of a model been made? The rows must be
#' independent draws. The counts of a search are not, and are rejected.
#'
#' @param found A result of [patterns()] or [read_patterns()], or the count of each pattern.
#' @param more How many further rows to forecast for. By default, as many as there are.
#' @param universal The number of possible patterns, or the set of them. No forecast then passes it.
#' @param level The level of the intervals.
#' @param outlook The result of `forecast`.
#' @param coverage The required probability that a row shows a known pattern, such as 0.9.
#' @param m How many rows to look ahead. By default, as many as there are.
#' @param points The most points on each part of the curve.
#' @return `forecast` returns a [data frame][results] with a row for each value of `more`: the `new`
#'   patterns to expect, the chance `unseen` that the next row is new, an interval for each, and the
#'   estimate of that chance by `good_turing`.
#'
#'   `rows_needed` returns a number of further rows. `discovery_curve` returns a data frame of
#'   distinct `patterns` against `rows`, observed and extrapolated.
#' @examples
#' outlook <- forecast(patterns(demo_people(), 0.125), more = c(50, 200))
#' outlook[1:4]
#' rows_needed(outlook, 0.9)
#' discovery_curve(outlook, m = 200, points = 2)
#' @export
forecast <- function(found, more = NULL, universal = NULL, level = 0.95) forward_call("forecast")

#' @rdname forecast
#' @export
rows_needed <- function(outlook, coverage) call_method(outlook, "rows_needed", coverage = coverage)

#' @rdname forecast
#' @export
discovery_curve <- function(outlook, m = NULL, points = 25) {
  call_method(outlook, "curve", m = m, points = points)
}

#' The Pitman-Yor process over partitions
#'
#' A partition is one label per element, such as the `pattern` of each person. Elements with equal
#' labels form a block.
#'
#' @inheritParams split_half
#' @param partitions One partition, a list of them, or a matrix with a row for each.
#' @param partition One partition.
#' @param alpha The concentration, above `-discount`. More gives more blocks.
#' @param discount From 0 to below 1. More gives more small blocks.
#' @param estimate_discount Whether to fit the discount too.
#' @param max_alpha The largest alpha allowed.
#' @param num_elements The size of each partition.
#' @param size How many partitions to draw.
#' @return `pitman_yor_fit` returns a list of the most likely `alpha` and `discount`.
#'   `pitman_yor_sample` returns a matrix with a row per partition, whose blocks are numbered from 1
#'   as they appear. `pitman_yor_log_density` returns the log probability of a partition.
#' @examples
#' pitman_yor_fit(c(1, 1, 2, 1, 3, 2))$alpha
#' pitman_yor_sample(10, alpha = 1.5, discount = 0.3, seed = 1)
#' pitman_yor_log_density(c(1, 1, 2, 1, 3, 2), alpha = 1.5, discount = 0.3)
#' @export
pitman_yor_fit <- function(partitions, discount = 0, estimate_discount = FALSE, max_alpha = 1e6) {
  are_many <- is.list(partitions) || is.matrix(partitions)
  forward_call("pitman_yor_fit", partitions = if (are_many) unname(partitions) else list(partitions))
}

#' @rdname pitman_yor_fit
#' @export
pitman_yor_sample <- function(num_elements, alpha = 1, discount = 0, size = 1, seed = NULL) {
  forward_call("pitman_yor_sample", seed = resolve_seed(seed))
}

#' @rdname pitman_yor_fit
#' @export
pitman_yor_log_density <- function(partition, alpha = 1, discount = 0) {
  forward_call("pitman_yor_log_density")
}
