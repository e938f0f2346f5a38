#' Search a model for every pattern that it can produce
#'
#' Only points at which the model was run count. A row of outputs with `NA` is a failed run. An
#' interrupt ends the search early, and returns what it has found.
#'
#' @inheritParams patterns
#' @inheritParams proportions
#' @param model A [built-in model][models]; or a function of a matrix,
#'   with a row per run and a named column per parameter. It
#'   returns a matrix or data frame with a row per run and a column per stimulus. With
#'   `batched = FALSE` it takes one named vector, and returns one vector.
#' @param bounds Each parameter's lowest and highest value, as in `list(rate = c(0, 1))`.
#'   One number fixes a parameter. `list(1e-3, 10, "log")` and `list(1, 5, "integer")` set a scale.
#'   A built-in model has default bounds, and these replace those of the same name.
#' @param like The people's [patterns()]. They give the rule, the stimuli and the anchor, and part
#'   of the search is aimed at those that the model still misses.
#' @param stimuli The names of the model's outputs, in its order.
#' @param evaluations The number of rows of parameters to evaluate for each participant, counting
#'   those of a search that is resumed. By default 50,000, or 5,000 with participants; with
#'   `time_limit`, unlimited.
#' @param seed A whole number. By default it is drawn from R's generator, so [set.seed()] works.
#' @param batched Whether the model takes a matrix, or one vector at a time.
#' @param resume An earlier search of the same model, to continue.
#' @param checkpoint A file in which the search is saved as it runs. If it exists, the search
#'   continues from it.
#' @param executor A cluster from [parallel::makeCluster()], which evaluates each batch of a
#'   function in parts.
#' @param participants The ids of participants whose outputs differ, as with their own trial orders.
#'   The function then gets a second argument: each row's index in `participants`. For a built-in
#'   model it selects some of the schedule's participants; by default, all.
#' @param device The torch device on which a built-in model runs, such as "cuda".
#' @param tolerance Stop once ten times the evaluations could move g only within a range of this
#'   width. It requires `like`.
#' @param time_limit Stop after about this many seconds, and spend them so as to find the most
#'   patterns. The result then depends on timing, even with a seed.
#' @param noise If the model has noise, "average" counts a pattern only if the mean of fresh runs
#'   gives it. "keep" counts every run, for noise that is part of the theory.
#' @param initial_points Parameters to evaluate first: a data frame or matrix with a row for each
#'   point, or one named vector.
#' @param found The result of `explore`.
#' @param label A pattern's label, such as "A > B ~ C", or its index.
#' @return `explore` returns a [pattern set][sets]. It also has `witnesses` (a row per pattern:
#'   parameters that give it, then the outputs), `volumes` (each pattern's share of the space),
#'   `evaluations`, `history`, and whether it `converged` and was `noisy`.
#'   With participants it returns their `ids`, each one's number of
#'   patterns `n`, and the `pooled` pattern set; `subset(search, id)` gives one participant's set.
#'   `parameters` returns a named vector.
#' @examples
#' model <- function(p) cbind(A = p[, "x"], B = p[, "y"], C = p[, "x"] * p[, "y"])
#' found <- explore(model, list(x = c(0, 1), y = c(0, 1)), 0.1, evaluations = 2000, seed = 1)
#' found$n
#' names(parameters(found, "A > B > C"))
#' @export
explore <- function(model, bounds = NULL, thresholds = NULL, ordering = "semiorder", like = NULL,
                    stimuli = NULL, anchor = NULL, evaluations = NULL, seed = NULL, batched = TRUE,
                    resume = NULL, checkpoint = NULL, executor = NULL, participants = NULL,
                    device = NULL, tolerance = NULL, time_limit = NULL, noise = "average",
                    initial_points = NULL) {
  if (inherits(model, "pyclobe_Model")) {
    if (!is.null(executor)) stop("executor is for R functions; a built-in model uses torch's threads")
    return(forward_call("explore", seed = resolve_seed(seed)))
  }
  if (!is.null(seed)) { # the model's own noise must repeat too
    if (!exists(".Random.seed", globalenv())) set.seed(NULL)
    previous_state <- get(".Random.seed", globalenv())
    on.exit(assign(".Random.seed", previous_state, globalenv()))
    set.seed(seed)
  }
  known_stimuli <- c(stimuli, if (inherits(like, "pyclobe")) like$stimuli else c(colnames(like), names(like)))
  forward_call("explore",
    model = wrap_model(match.fun(model), names(bounds), batched, known_stimuli, executor),
    seed = resolve_seed(seed), arrays = "numpy", batched = NULL, executor = NULL
  )
}

#' @rdname explore
#' @export
parameters <- function(found, label) {
  unlist(call_method(found, "parameters", label = to_python_index(label)))
}

# Loops over rows in R, since each call from Python would cost more than a cheap model.
wrap_model <- function(model, parameters, batched, stimuli, cluster = NULL) {
  force(model)
  evaluate <- function(job) {
    if (batched) return(do.call(model, job))
    rows <- lapply(seq_len(nrow(job[[1]])), function(i) {
      unlist(do.call(model, c(list(job[[1]][i, ]), lapply(job[-1], `[`, i))))
    })
    bind_rows(rows)
  }
  function(p, participant_indices = NULL) {
    colnames(p) <- parameters
    job <- c(list(p), if (!is.null(participant_indices)) list(as.integer(participant_indices) + 1L))
    outputs <- if (is.null(cluster)) evaluate(job) else evaluate_on_cluster(cluster, job, evaluate)
    # Arithmetic on the parameters passes their names on, which then name no stimulus.
    if (is.matrix(outputs) && all(colnames(outputs) %in% c(parameters, "")) && !any(parameters %in% stimuli)) {
      outputs <- unname(outputs)
    }
    outputs
  }
}

# Binds outputs by name if they have names. A single NA is a failed run.
bind_rows <- function(rows) {
  is_failed <- vapply(rows, function(row) length(row) == 1 && is.na(row), logical(1))
  if (all(is_failed)) return(matrix(NA_real_, length(rows)))
  first <- rows[!is_failed][[1]]
  rows[is_failed] <- list(first * NA)
  if (any(lengths(rows) != length(first))) stop("its outputs differ in length")
  if (!is.null(names(first)) && !anyDuplicated(names(first)) && all(nzchar(names(first)))) {
    rows <- lapply(rows, function(row) {
      if (!setequal(names(row), names(first))) stop("its outputs differ in their names")
      row[names(first)]
    })
  }
  do.call(rbind, rows)
}

# A job is a list of the parameters and, optionally, the participant indices.
evaluate_on_cluster <- function(cluster, job, evaluate) {
  chunks <- Filter(length, parallel::splitIndices(nrow(job[[1]]), length(cluster)))
  jobs <- lapply(chunks, function(rows) {
    c(list(job[[1]][rows, , drop = FALSE]), lapply(job[-1], `[`, rows))
  })
  seeds <- sample.int(.Machine$integer.max, length(jobs))
  # An interrupt waits for the replies, or the cluster's next call would read them as its own.
  replies <- suspendInterrupts(parallel::clusterMap(cluster, run_job, jobs, seeds, MoreArgs = list(evaluate)))
  if (!identical(unlist(lapply(replies, function(reply) as.list(reply)$seed)), seeds)) {
    stop("the cluster has unread replies from an interrupted call; make a new cluster")
  }
  outputs <- lapply(replies, `[[`, "outputs")
  if (length(unique(lapply(outputs, colnames))) > 1) {
    return(bind_rows(unlist(lapply(outputs, function(part) asplit(as.matrix(part), 1)), FALSE)))
  }
  do.call(rbind, outputs)
}

run_job <- function(job, seed, evaluate) {
  set.seed(seed)
  list(outputs = evaluate(job), seed = seed)
}
