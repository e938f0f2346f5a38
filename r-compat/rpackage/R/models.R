#' Read each participant's training trials
#'
#' A schedule holds each participant's training trials in order, for the [built-in models][models].
#'
#' @inheritParams proportions
#' @param cues The names from which stimuli are spelled, such as `c("A", "B", "C")`; or a named list
#'   of the cues of each training and test stimulus.
#' @param outcome Each stimulus's correct outcome, as in `c(AB = "common", AC = "rare")`, or the
#'   column of outcomes.
#' @param order The column that numbers each participant's trials, or several, such as
#'   `c("block", "trial")`. By default, trials are in the order of the rows.
#' @return A schedule: a list of the participants' `ids`, the `cues`, the `outcomes` and `notes`.
#' @examples
#' read_schedule(demo_files()$training,
#'   stimulus = "stimulus", cues = c("A", "B", "C"), outcome = c(AB = "common", AC = "rare")
#' )
#' @export
read_schedule <- function(trials, participant = NULL, stimulus, cues, outcome, order = NULL,
                          where = NULL, names = NULL, sheet = NULL, encoding = NULL) {
  forward_call("read_schedule")
}

#' Five published models of learning
#'
#' These are the models that Dome and Wills (2025) compare: the delta rule (Gluck and Bower, 1988),
#' NNCAG and NNRAS (Paskewitz and Jones, 2020), EXIT (Kruschke, 2001) and DGCM (Stewart and Morin,
#' 2007). Each learns from a participant's training trials, and is then tested without learning.
#' Pass one to [explore()] to search it for every participant.
#'
#' @param schedule The training trials, from [read_schedule()].
#' @param stimuli The test stimuli, in order.
#' @param target The outcome whose probability is the model's output.
#' @param object A model.
#' @param parameters A matrix or data frame with a row per run, or a vector for one run. Its columns
#'   are named after `object$bounds`, or are in that order.
#' @param participant_indices Each row's index in `object$participants`, or one index for all rows.
#' @param ... Not used.
#' @return A model: a list of its default `bounds`, its `participants`, `stimuli` and `target`.
#'   `predict` returns a matrix of probabilities, with a row per run and a column per stimulus.
#' @examples
#' model <- DeltaRule(demo_schedule(), stimuli = c("B", "C"), target = "rare")
#' model
#' predict(model, c(rate = 0.2, phi = 3), 1)
#' names(NNCAG(demo_schedule(), "BC", "rare")$bounds)
#' names(NNRAS(demo_schedule(), "BC", "rare")$bounds)
#' names(EXIT(demo_schedule(), "BC", "rare")$bounds)
#' names(DGCM(demo_schedule(), "BC", "rare")$bounds)
#' @name models
#' @export
DeltaRule <- function(schedule, stimuli, target) forward_call("DeltaRule")

#' @rdname models
#' @export
NNCAG <- function(schedule, stimuli, target) forward_call("NNCAG")

#' @rdname models
#' @export
NNRAS <- function(schedule, stimuli, target) forward_call("NNRAS")

#' @rdname models
#' @export
EXIT <- function(schedule, stimuli, target) forward_call("EXIT")

#' @rdname models
#' @export
DGCM <- function(schedule, stimuli, target) forward_call("DGCM")

#' @rdname models
#' @importFrom stats predict
#' @export
predict.pyclobe_Model <- function(object, parameters, participant_indices, ...) {
  values <- if (is.null(dim(parameters))) t(unlist(parameters)) else as.matrix(parameters)
  if (!is.null(colnames(values))) {
    absent <- setdiff(names(object$bounds), colnames(values))
    if (length(absent)) stop("parameters has no column ", toString(absent))
    values <- values[, names(object$bounds), drop = FALSE]
  }
  outputs <- call_method(object, "__call__", positional = list(unname(values), participant_indices - 1))
  colnames(outputs) <- object$stimuli
  outputs
}
