# What all results share. Their attribute "state" is an archive of the Python object, and "made"
# holds their original fields, so that a modification can be detected.

get_fields <- function(x) lapply(unclass(x), identity)

is_unchanged <- function(x) identical(get_fields(x), attr(x, "made"))

get_state <- function(x) {
  if (!is.data.frame(x) && !is_unchanged(x)) {
    stop("this result was edited, so it no longer matches its stored state; use subset(), ",
      "or pass the edited table itself",
      call. = FALSE
    )
  }
  attr(x, "state")
}

#' Results as R values
#'
#' Every result is a data frame or a list. It can be saved with [saveRDS()], and sent to the workers
#' of [parallel::makeCluster()]. A result that is a data frame has further parts behind `$`, such as
#' `result$contrasts`; taking rows or columns from it gives a plain data frame.
#'
#' @param x A result.
#' @param name The name of a column, or of a further part.
#' @param ... Passed on to the method for data frames.
#' @return `print` returns `x`, and `as.data.frame` its table.
#' @examples
#' result <- compare(demo_people(), demo_files()$models, thresholds = 0.125)
#' as.data.frame(result)[1:5]
#' result$verdict
#' @name results
#' @export
print.pyclobe <- function(x, ...) {
  if (is_unchanged(x)) {
    cat(attr(x, "printed"), "\n", sep = "")
  } else {
    print(if (is.data.frame(x)) as.data.frame(x) else get_fields(x), ...)
  }
  invisible(x)
}

#' @rdname results
#' @export
as.data.frame.pyclobe <- function(x, ...) {
  if (is.data.frame(x)) {
    structure(get_fields(x), class = "data.frame", row.names = .row_names_info(x, 0L))
  } else if (inherits(x, "pyclobe_PatternSet")) {
    call_method(x, "to_polars")
  } else if (inherits(x, "pyclobe_People")) {
    x$table
  } else {
    as.data.frame(get_fields(x), ...)
  }
}

#' @rdname results
#' @export
`[.pyclobe` <- function(x, ...) (if (is.data.frame(x)) as.data.frame(x) else get_fields(x))[...]

#' @rdname results
#' @export
`$.pyclobe` <- function(x, name) {
  if (name %in% names(x) || !is.data.frame(x)) return(.subset2(x, name))
  if (name == "table") as.data.frame(x) else attr(x, "details")[[name]]
}

#' Work with people and with pattern sets
#'
#' `subset` takes some of the people or patterns, or some of the stimuli. `a | b` merges two
#' pattern sets, `a & b` keeps the patterns of `a` that are in `b`, and `a - b` those that are not.
#'
#' @param x People, from [proportions()] or [means()]; or a pattern set, from [read_patterns()],
#'   [explore()], or [patterns()] of people. For `has_patterns` it may also be a [Universe()].
#' @param subset For people: their ids, or a condition on the columns of `x$table`. For a pattern
#'   set: indices, labels, or a logical vector. For a search per participant: one id, whose
#'   pattern set is returned.
#' @param select The stimuli to keep, in order. People keep their anchor.
#' @param patterns A pattern set, or a `k x k x n` array.
#' @param object,e1,e2 Pattern sets.
#' @param ... Not used.
#' @return `subset` and the operators return people or a pattern set. `labels` gives each pattern in
#'   words, and `has_patterns` says which of `patterns` are in `x`.
#' @examples
#' people <- demo_people()
#' subset(people, BC > 0.9, select = c("B", "C"))
#' human <- patterns(people, 0.125)
#' model <- read_patterns(demo_files()$models$attention, 0.125)
#' head(labels(human - model), 3)
#' table(has_patterns(model, human))
#' @name sets
#' @export
subset.pyclobe_People <- function(x, subset, select, ...) {
  if (!missing(subset)) {
    keep <- eval(substitute(subset), x$table, parent.frame())
    x <- call_method(x, "filter", keep = if (is.logical(keep)) keep & !is.na(keep) else keep)
  }
  if (missing(select)) x else select_stimuli(x, substitute(select), parent.frame())
}

#' @rdname sets
#' @export
subset.pyclobe_PatternSet <- function(x, subset, select, ...) {
  if (!missing(subset)) {
    if (is.logical(subset)) subset <- subset & !is.na(subset)
    rows <- to_python_index(if (is.character(subset) || is.factor(subset)) subset else seq_len(x$n)[subset])
    x <- call_method(x, "__getitem__", positional = list(rows))
  }
  if (missing(select)) x else select_stimuli(x, substitute(select), parent.frame())
}

# As in base::subset, the expression may name stimuli without quotes.
select_stimuli <- function(x, expression, frame) {
  selected <- eval(expression, stats::setNames(as.list(seq_along(x$stimuli)), x$stimuli), frame)
  call_method(x, "select", stimuli = if (is.numeric(selected)) x$stimuli[selected] else selected)
}

#' @rdname sets
#' @export
subset.pyclobe_ParticipantPatterns <- function(x, subset, ...) {
  if (length(subset) != 1 || !subset %in% x$ids) stop("subset must be one of the ids in x$ids")
  call_method(x, "__getitem__", positional = list(x$ids[match(subset, x$ids)]))
}

#' @rdname sets
#' @export
Ops.pyclobe_PatternSet <- function(e1, e2) {
  method <- c("|" = "__or__", "&" = "__and__", "-" = "__sub__", "==" = "__eq__")[.Generic]
  if (is.na(method)) stop("pattern sets have only the operators |, &, - and ==")
  call_method(e1, unname(method), positional = list(e2))
}

#' @rdname sets
#' @export
labels.pyclobe_PatternSet <- function(object, ...) object$labels

#' @rdname sets
#' @export
has_patterns <- function(x, patterns) call_python("has_patterns", list(x = x, candidates = patterns))
