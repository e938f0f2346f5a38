#' From trials to people
#'
#' `proportions` gives each person's share of one response to each stimulus. `means` gives their
#' mean of a measure, such as a reaction time. Rows with no stimulus, such as instructions, are left
#' out and counted.
#'
#' Called without `stimulus`, `proportions` is [base::proportions()], so scripts that use that go on
#' working.
#'
#' @param trials A data frame with a row per trial; or a file, a directory, a glob such as
#'   `"data/*.csv"`, or a vector of files.
#' @param participant The column that identifies people, or `"file"` if each person has a file. By
#'   default, the one column with a name such as `ppt` or `subject`.
#' @param stimulus The column that names the stimulus. The names in several columns are joined in
#'   sorted order, so that B with A is AB.
#' @param response The column of responses.
#' @param target The response to count, or several. Any other response, or none, counts as shown.
#' @param measure The column of numbers to average.
#' @param stimuli The stimuli to keep, in order. By default, all of them, sorted.
#' @param anchor A constant, such as the chance level 0.5, to put before the stimuli under the name
#'   "anchor". Patterns then also say which stimuli lie above it.
#' @param exclude Responses or values whose trials are left out. `NA` is an empty one.
#' @param where Keep only the rows that have these values, such as `list(phase = "test")`.
#' @param names A name for every column, for a file whose header is missing or too short.
#' @param sheet The worksheet, R object or MATLAB variable, where a file holds several tables.
#' @param encoding The encoding of text, such as `"windows-1252"`. By default it is UTF-8, or what a
#'   byte order mark says.
#' @param decimal The decimal mark, `"."` or `","`. It is needed only where a number such as 1.234
#'   could also be read as thousands.
#' @param ... Passed on to [base::proportions()].
#' @return People: a list of `table` (a row per person), `trials` (the number of trials behind each
#'   value), `stimuli`, `anchor` and `notes`. Pass it to [patterns()], or to [subset()][sets].
#' @examples
#' proportions(demo_files()$trials,
#'   stimulus = "stimulus", response = "response", target = "rare", anchor = 0.5
#' )
#' trials <- data.frame(ppt = 1, cue = c("A", "A", "B"), rt = c(400, 500, 700))
#' means(trials, stimulus = "cue", measure = "rt")$table
#' proportions(c(1, 3))
#' @export
proportions <- function(trials, ...) UseMethod("proportions")

#' @rdname proportions
#' @export
proportions.default <- function(trials, ..., participant = NULL, stimulus, response, target,
                                stimuli = NULL, anchor = NULL, exclude = NULL, where = NULL,
                                names = NULL, sheet = NULL, encoding = NULL) {
  if (missing(stimulus) && missing(response)) {
    return(if (missing(trials)) base::proportions(...) else base::proportions(trials, ...))
  }
  if (...length()) stop("unused or unnamed arguments: ", toString(...names()))
  forward_call("proportions")
}

#' @rdname proportions
#' @export
means <- function(trials, participant = NULL, stimulus, measure, stimuli = NULL, anchor = NULL,
                  exclude = NULL, where = NULL, names = NULL, sheet = NULL, encoding = NULL,
                  decimal = NULL) {
  forward_call("means")
}

#' Read tables and patterns, and write patterns
#'
#' `read_table` reads text (CSV and its relatives, or JSON), Excel, Parquet, R, SPSS or MATLAB
#' files. `read_patterns` gives the distinct patterns in saved model runs, however large they are.
#' `write_patterns` saves a pattern set with all that it knows.
#'
#' @inheritParams proportions
#' @inheritParams patterns
#' @param path A file. For `read_table` it may also be a directory, a glob or several files, whose rows
#'   gain the column `file`. For `write_patterns` it ends in .csv, .csv.gz or .parquet.
#' @param source A file, a directory, a glob, the `path` of a saved psp run, or a vector of those. It
#'   may hold raw outputs, which need `thresholds`, or finished patterns.
#' @param inclusive Count a difference that equals a threshold as larger or smaller, not as a tie,
#'   as clobe did before 0.8.0.
#' @param patterns A pattern set, or a `k x k x n` array.
#' @return `read_table` returns a data frame. `read_patterns` returns a [pattern set][sets]: a list
#'   of `inequality_matrices`, `counts`, `n`, `labels`, `stimuli`, and the number of `failed` runs.
#'   `write_patterns` returns `path`, invisibly.
#' @examples
#' head(read_table(demo_files()$trials), 3)
#' model <- read_patterns(demo_files()$models$association, 0.125)
#' file <- write_patterns(model, tempfile(fileext = ".csv"))
#' read_patterns(file)
#' @export
read_table <- function(path, names = NULL, sheet = NULL, encoding = NULL, decimal = NULL) {
  forward_call("read_table")
}

#' @rdname read_table
#' @export
read_patterns <- function(source, thresholds = NULL, ordering = "semiorder", inclusive = FALSE,
                          id = NULL, columns = NULL, anchor = NULL, names = NULL, sheet = NULL,
                          encoding = NULL, decimal = NULL) {
  forward_call("read_patterns")
}

#' @rdname read_table
#' @export
write_patterns <- function(patterns, path) {
  forward_call("write_patterns")
  invisible(path)
}

#' A simulated experiment
#'
#' 120 simulated people met four stimuli 12 times each, and answered "rare" or "common". Three toy
#' models were each run 1,500 times.
#'
#' @return `demo_files` returns the paths of the test `trials`, the `models` and the `training` trials.
#'   `demo_schedule` returns the training trials as a [schedule][read_schedule].
#'   `demo_people` returns the people's [proportions()] of "rare", with an anchor of 0.5.
#' @examples
#' names(demo_files()$models)
#' demo_people()
#' @export
demo_files <- function() call_python("demo_files", list())

#' @rdname demo_files
#' @export
demo_people <- function() call_python("demo_people", list())

#' @rdname demo_files
#' @export
demo_schedule <- function() call_python("demo_schedule", list())
