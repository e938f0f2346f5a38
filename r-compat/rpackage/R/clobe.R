# The nine functions of clobe 0.8.0.

#' From results to ordinal patterns
#'
#' `imac` gives the inequality matrix of one result. `imac_rows`, which clobe lacks, gives those of
#' many results in one call, and is far faster than a loop. `patterns` gives the distinct ones, with
#' their counts.
#'
#' Above the diagonal, cell `[i, j]` is 1 where value i minus value j is above the upper threshold,
#' -1 where it is below the lower one, and 0 otherwise. All other cells are 2.
#'
#' @param probabilities One value per stimulus. A matrix is flattened.
#' @param data A matrix or numeric data frame, with a row per person and a column per stimulus. For
#'   `patterns` it may also be people, from [proportions()] or [means()].
#' @param thresholds The largest difference that still counts as a tie, such as 0.1. It may also be
#'   `c(upper, lower)`, or a [Rule()].
#' @param ordering `"semiorder"` uses the thresholds. `"weak"` ties equal values only.
#' @param id The column that identifies each row, and so is not a stimulus.
#' @param columns The columns that are stimuli, in order.
#' @return `imac` returns a `k x k` matrix, and `imac_rows` a `k x k x rows` array.
#'
#'   `patterns` returns a list of `inequality_matrices` in order of first appearance, their `counts`
#'   and `frequencies`, each row's `pattern`, and `n`. For a plain matrix or data frame, that is
#'   exactly clobe's list. For people, or with `id` or `columns`, it is a pattern set, which also
#'   remembers the names, the rule and the trials, as \code{\link[=compare]{compare()}} needs.
#' @examples
#' imac(c(0.9, 0.5, 0.45), c(0.1, -0.1))
#' imac_rows(rbind(c(0.9, 0.5), c(0.1, 0.5)), 0.1)[1, 2, ]
#' patterns(rbind(c(0.9, 0.5), c(0.1, 0.5), c(0.8, 0.5)), 0.1)$counts
#' patterns(demo_people(), 0.125)
#' @export
patterns <- function(data, thresholds, ordering = "semiorder", id = NULL, columns = NULL) {
  if (missing(thresholds)) thresholds <- NULL
  if (inherits(data, "pyclobe") || !is.null(id) || !is.null(columns)) {
    return(forward_call("pc.patterns"))
  }
  call_python("patterns", c(list(data = as_numeric_matrix(data)), build_rule_arguments(thresholds, ordering)))
}

#' @rdname patterns
#' @export
imac <- function(probabilities, thresholds, ordering = "semiorder") {
  rule <- build_rule_arguments(if (!missing(thresholds)) thresholds, ordering)
  if (is.list(probabilities)) probabilities <- c(as_numeric_matrix(as.data.frame(probabilities)))
  call_python("imac", c(list(probabilities = probabilities), rule))
}

#' @rdname patterns
#' @export
imac_rows <- function(data, thresholds = NULL, ordering = "semiorder") {
  call_python("imac_rows", c(list(data = as_numeric_matrix(data)), build_rule_arguments(thresholds, ordering)))
}

#' Distances between patterns
#'
#' `gdistance` scores a model's patterns against people's. `pattern_distance` measures how far apart
#' single patterns are. For a whole study, see \code{\link[=compare]{compare()}}.
#'
#' @param human,model,x,y A `k x k x n` array of patterns, or one matrix.
#' @param universal The number of possible patterns.
#' @param weight How much accommodation (alpha) counts in g, from 0 to 1. Excess flexibility (beta)
#'   gets the rest.
#' @param frequencies The share of people with each human pattern.
#' @param xtdo Whether to return the parts of g-distance too.
#' @param method `"kemeny"` adds up the absolute differences of the cells above the diagonal.
#'   `"hamming"` counts those that differ.
#' @return `gdistance` returns a list of `gdistance` and, with `xtdo`, `alpha` (the share of people
#'   whose pattern the model produces), `beta` (the share that it produces of the patterns that
#'   nobody shows) and `accommodation` (the indices of the human patterns that it produces).
#'
#'   `pattern_distance` returns a matrix with a row per pattern of `x`.
#' @examples
#' every <- orderings(3)$inequality_matrices
#' gdistance(every[, , 1:2], every[, , 2:4], 19, 0.5, c(0.25, 0.75), xtdo = TRUE)
#' pattern_distance(every[, , 1:3])
#' @export
gdistance <- function(human, model, universal, weight, frequencies, xtdo = FALSE) {
  call_python("gdistance", list(
    human = human, model = model, universal = universal, weight = weight,
    frequencies = frequencies, xtdo = as_flag(xtdo)
  ))
}

#' @rdname gdistance
#' @export
pattern_distance <- function(x, y = x, method = c("kemeny", "hamming")) {
  call_python("pattern_distance", list(x = x, y = y, method = match.arg(method)))
}

#' List the possible patterns
#'
#' `orderings` lists every semiorder or weak ordering. `brutes` lists those that a measure with the
#' given values can produce.
#'
#' @inheritParams patterns
#' @param length The number of stimuli.
#' @param dependent The values that the measure can take. Unlike in clobe, it may also be a named
#'   list with a scale per stimulus, and then `length` is not needed.
#' @param return_matrices Whether to list the patterns, or only count them.
#' @param return_permutations Whether to list every assignment of values to stimuli.
#' @param threads How many threads to use. -1 leaves the choice to torch.
#' @return A list of `inequality_matrices`, sorted by their upper triangles read row by row, and
#'   their number `n`. `brutes` puts `permutations` first. What was not asked for is `NULL`.
#' @examples
#' orderings(4)$n
#' brutes(0:10 / 10, 12, c(0.1, -0.1), return_matrices = FALSE)$n
#' brutes(list(chance = 0.5, A = 0:4 / 4, B = 0:2 / 2), thresholds = 0.1)$n
#' @export
brutes <- function(dependent, length, thresholds, ordering = "semiorder", return_matrices = TRUE,
                   return_permutations = FALSE, threads = -1L) {
  result <- call_python("brutes", c(
    build_rule_arguments(if (!missing(thresholds)) thresholds, ordering),
    list(
      dependent = dependent, length = if (!missing(length)) length,
      return_matrices = as_flag(return_matrices),
      return_permutations = as_flag(return_permutations), threads = threads
    )
  ))
  if (is.list(dependent) && !is.null(result$inequality_matrices)) {
    dimnames(result$inequality_matrices) <- list(names(dependent), names(dependent), NULL)
  }
  result
}

#' @rdname brutes
#' @export
orderings <- function(length, ordering = "semiorder") {
  call_python("orderings", list(length = length, ordering = ordering))
}

#' Count the possible patterns
#'
#' `semiorders` counts the patterns that a symmetric threshold can give, and `fubini` those in which
#' only equal values tie. `stirling2` counts the ways to split `n` items into `k` groups.
#'
#' @param k The number of items, or for `stirling2` of groups. It may be a vector.
#' @param n The number of items. It may be a vector.
#' @param levels The most tied groups allowed, such as the number of values that a measure can take.
#' @return The counts, with the names of the first argument. Above 2^53 they are rounded, with a
#'   warning.
#' @examples
#' semiorders(1:6)
#' fubini(4, levels = 3)
#' stirling2(5, 2)
#' @export
semiorders <- function(k) copy_names(k, call_python("semiorders", list(k = k), sys.call()))

#' @rdname semiorders
#' @export
fubini <- function(k, levels = Inf) {
  copy_names(k, call_python("fubini", list(k = k, levels = levels), sys.call()))
}

#' @rdname semiorders
#' @export
stirling2 <- function(n, k) copy_names(n, call_python("stirling2", list(n = n, k = k), sys.call()))

copy_names <- function(x, counts) {
  if (length(x) == length(counts)) names(counts) <- names(x)
  counts
}

build_rule_arguments <- function(thresholds, ordering) {
  if (!inherits(thresholds, "pyclobe_Rule")) return(list(thresholds = thresholds, ordering = ordering))
  list(
    thresholds = c(thresholds$upper, thresholds$lower), inclusive = thresholds$inclusive,
    ordering = if (thresholds$ordering == "weak") "weak" else ordering
  )
}

as_flag <- function(x) {
  flag <- as.logical(x)
  if (length(flag) != 1 || is.na(flag)) {
    stop(simpleError(paste(substitute(x), "must be TRUE or FALSE"), sys.call(sys.parent())))
  }
  flag
}

# clobe takes every column of a data frame as a stimulus, whatever its name.
as_numeric_matrix <- function(data) {
  if (!is.data.frame(data)) return(data)
  is_number <- vapply(data, function(x) is.numeric(x) || is.logical(x), logical(1))
  if (!all(is_number)) {
    text <- paste0(
      "column '", names(data)[!is_number][1], "' is not numeric; leave it out, or name it as `id`"
    )
    stop(simpleError(text, sys.call(sys.parent())))
  }
  for (i in which(vapply(data, inherits, logical(1), "integer64"))) {
    data[[i]] <- bit64::as.double.integer64(data[[i]])
  }
  as.matrix(data, rownames.force = FALSE)
}
