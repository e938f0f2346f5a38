#' Rank models by their g-distance from people
#'
#' Raw outputs become patterns by the people's rule, and gain the people's anchor. Their columns are
#' matched by name. Failed runs, which have `NA`, are left out and counted.
#'
#' @inheritParams patterns
#' @inheritParams proportions
#' @inheritParams gdistance
#' @param human The people: their [patterns()]; or, with `thresholds`, the result of
#'   [proportions()], a data frame with a row per person, or its path.
#' @param models A named list. A model is its raw outputs (a data frame or matrix with a row per
#'   run), a path, a pattern set, the result of [explore()], an array of patterns, or a result of
#'   the package psp. For outputs that differ between people, it is a search with
#'   `participants`, or a list of those, named by id.
#' @param universal The possible patterns: a [Universe()], a result of [brutes()] or [orderings()],
#'   or their number. By default they follow from the people's rule, anchor and numbers of trials.
#' @param trials For a table of proportions that pyclobe did not make: the number of trials behind
#'   each, as `12` or `c(A = 12, B = 6)`.
#' @param aggregate How g combines people. "sample" is the g of alpha and beta, as in clobe.
#'   "participant" is the mean of each participant's own g, whose alpha is 0 or 1.
#' @param per_participant For a model whose files or rows are labelled by participant id: `TRUE`
#'   scores each participant against their own part, and `FALSE` pools the parts.
#' @return A [data frame][results] with the best model first: `model`, its number of `patterns`,
#'   `alpha`, `beta`, `gdistance`, its patterns `outside` the universal set, 95% intervals such as
#'   `alpha_low` to `alpha_high`, its `failed` runs, and its `evaluations`, with `search_low` to
#'   `search_high`, where g could lie after ten times as many.
#'
#'   `$contrasts` has the differences between each pair of models, `$people` a row per person,
#'   `$crossovers` the best model at each weight, and `$verdict` one sentence. See also [misses()],
#'   [ceilings()], [report()] and [plot()][plots].
#' @examples
#' human <- patterns(demo_people(), 0.125)
#' result <- compare(human, demo_files()$models)
#' result
#' result$contrasts[1:5]
#' @export
compare <- function(human, models, universal = NULL, weight = 0.5, thresholds = NULL,
                    ordering = "semiorder", id = NULL, trials = NULL, columns = NULL, anchor = NULL,
                    names = NULL, sheet = NULL, encoding = NULL, decimal = NULL,
                    aggregate = "sample", per_participant = NULL) {
  forward_call("compare")
}

#' Ask more of a comparison
#'
#' `misses` lists the patterns of the people whom a model misses. `ceilings` asks whether trial noise
#' could explain them. `report` writes a page that explains the comparison to someone who did not
#' run it.
#'
#' @param result The result of \code{\link[=compare]{compare()}}.
#' @param model The name of a model.
#' @param path An .html file. The page needs no other file, and no network.
#' @param title The page's heading.
#' @param thresholds The thresholds to sweep. By default, some from 0.4 to 2.4 times the one used.
#' @param seed A whole number. The same seed gives the same page.
#' @param command The code to show as the way to reproduce it. By default, pyclobe writes that.
#' @return `misses` returns a data frame of each pattern's `label`, its `count` and `share` of
#'   people, and the model's `nearest` pattern with its `distance`.
#'
#'   `ceilings` returns a [data frame][results] of each model's `alpha`, the `ceiling` to expect if
#'   it were true, and the chance `p` of an alpha so low. `report` returns `path`, invisibly.
#' @examples
#' result <- compare(demo_people(), demo_files()$models, thresholds = 0.125)
#' head(misses(result, "attention")[1:2], 3)
#' ceilings(result)
#' report(result, tempfile(fileext = ".html"))
#' @export
misses <- function(result, model) call_method(result, "misses", model = model)

#' @rdname misses
#' @export
ceilings <- function(result) call_method(result, "ceilings")

#' @rdname misses
#' @export
report <- function(result, path, title = NULL, thresholds = NULL, seed = 1, command = NULL) {
  call_method(result, "report",
    path = path, title = title, thresholds = thresholds, seed = seed, command = command
  )
  invisible(path)
}

#' How well do people predict people?
#'
#' `split_half` scores random halves of the people as models of the other half. The central 95% of
#' the scores is the zone of adequacy, and `judge` says where a model lies. `replication` gives the
#' stricter standard: the score that another sample of as many people would get.
#'
#' @inheritParams compare
#' @param splits The number of random splits.
#' @param seed A whole number. By default it is drawn from R's generator, so [set.seed()] works.
#' @param zone,object The result of `split_half`.
#' @param alpha,beta A model's scores.
#' @param ... Not used.
#' @return `split_half` returns a [data frame][results] of `alpha`, `beta` and `gdistance` for each
#'   split. Its `summary` has each measure's central 95% (`low` to `high`), `mean` and full range.
#'   `judge` returns words such as "is inside the zone".
#'
#'   `replication` returns a data frame of each `measure`'s `estimate`, with an interval from `low`
#'   to `high`. `$alpha`, `$beta` and `$gdistance` give the estimates.
#' @examples
#' human <- patterns(demo_people(), 0.125)
#' zone <- split_half(human, seed = 1)
#' judge(zone, alpha = 0.6, beta = 0.005)
#' replication(human)
#' @export
split_half <- function(human, universal = NULL, splits = 10000, weight = 0.5, seed = NULL,
                       thresholds = NULL, ordering = "semiorder", id = NULL, trials = NULL,
                       aggregate = "sample") {
  forward_call("split_half", seed = resolve_seed(seed))
}

#' @rdname split_half
#' @export
summary.pyclobe_SplitHalf <- function(object, ...) call_method(object, "summary")

#' @rdname split_half
#' @export
judge <- function(zone, alpha, beta) call_method(zone, "judge", alpha = alpha, beta = beta)

#' @rdname split_half
#' @export
replication <- function(human, universal = NULL, weight = 0.5, thresholds = NULL, trials = NULL,
                        aggregate = "sample") {
  forward_call("replication")
}

#' Can this design tell the models apart?
#'
#' Simulates people from each model, and counts how often each model wins. A simulated person is one
#' of a model's runs, whose outputs are taken as the probabilities of the response on each trial.
#'
#' @inheritParams split_half
#' @inheritParams compare
#' @param like The people whose design is simulated: their rule, stimuli, anchor and trials.
#' @param people The number of people in each study. By default, as many as in `like`.
#' @param trials The number of trials per stimulus. By default, as in `like`.
#' @param repeats The number of studies to simulate from each model.
#' @return A [data frame][results]: for each `source` of simulated people and each `winner`, the
#'   `share` of the studies in which that model had the lowest g.
#' @examples
#' recovery(demo_files()$models, like = patterns(demo_people(), 0.125), seed = 1)
#' @export
recovery <- function(models, like, people = NULL, trials = NULL, repeats = 100, weight = 0.5,
                     thresholds = NULL, seed = NULL, aggregate = "sample", per_participant = NULL) {
  forward_call("recovery", seed = resolve_seed(seed))
}

#' Does the ranking depend on the threshold?
#'
#' Ranks the models at each of several thresholds, each on its own universal set. Called with an
#' array and a margin, `sweep` is [base::sweep()], so scripts that use that go on working.
#'
#' @inheritParams compare
#' @param people The result of [proportions()] or [means()], a data frame with a row per person, or
#'   its path.
#' @param models A named list of raw outputs or their paths. In place of a search, give a function
#'   that takes a threshold and returns a search.
#' @param thresholds The thresholds to try.
#' @param ... Passed on to [base::sweep()], or to the method for people.
#' @return A [data frame][results]: for each `threshold`, the columns of \code{\link[=compare]{compare()}}, the size of
#'   its own `universal` set, and the number of `human_patterns`.
#' @examples
#' sweep(demo_people(), demo_files()$models, c(0.1, 0.2))
#' sweep(matrix(1:4, 2), 2, c(1, 3))
#' @export
sweep <- function(people, ...) UseMethod("sweep")

#' @rdname sweep
#' @export
sweep.pyclobe <- function(people, models, thresholds, weight = 0.5, trials = NULL, id = NULL,
                          anchor = NULL, aggregate = "sample", per_participant = NULL, ...) {
  if (...length()) stop("unused arguments: ", toString(...names()))
  forward_call("sweep")
}

#' @rdname sweep
#' @export
sweep.default <- function(people, ...) {
  is_model_sweep <- any(c("models", "thresholds") %in% ...names()) ||
    (...length() > 0 && is.list(..1) && !any(c("x", "STATS") %in% ...names()[1]))
  if (is_model_sweep) return(sweep.pyclobe(people, ...))
  arguments <- c(if (!missing(people)) list(people), list(...))
  do.call(base::sweep, arguments, quote = TRUE, envir = parent.frame())
}

#' Do two groups of people show different patterns?
#'
#' The statistic compares the groups' shares of each pattern, and lets similar patterns count as
#' nearly the same. People are then permuted between the groups.
#'
#' @inheritParams split_half
#' @inheritParams patterns
#' @param a,b The two groups: their [patterns()]; or, with `thresholds`, people or data frames.
#'   Nobody may be in both.
#' @param permutations The number of random regroupings.
#' @return A [data frame][results] of each pattern's `label`, its share in `a` and in `b`, and their
#'   `difference`, the largest first. `$statistic` and `$p` give the test.
#' @examples
#' people <- demo_people()
#' first <- subset(people, ppt <= "p060")
#' second <- subset(people, ppt > "p060")
#' compare_groups(first, second, thresholds = 0.125, seed = 1)$p
#' @export
compare_groups <- function(a, b, permutations = 9999, thresholds = NULL, seed = NULL) {
  forward_call("compare_groups", seed = resolve_seed(seed))
}

#' Rules and universal sets
#'
#' A rule says how the difference between two values becomes larger, smaller or a tie. It is accepted
#' wherever `thresholds` is. A universal set holds every pattern that a design makes possible;
#' \code{\link[=compare]{compare()}} works out the people's own, so you rarely need to make one.
#'
#' @inheritParams read_table
#' @param upper A difference above this is larger.
#' @param lower A difference below this is smaller. By default, minus `upper`.
#' @param stimuli The names of the stimuli, or their number, not counting the anchor.
#' @param trials The number of trials behind each proportion, as `12` or `c(A = 12, B = 6)`. By
#'   default, a stimulus can take any value.
#' @return `Rule` returns a list of its arguments. `Universe` returns a list of its size `n`, the
#'   number of stimuli `k`, and a `description`. [has_patterns()] tests patterns against it.
#' @examples
#' imac(c(0.75, 0.5), Rule(0.25, inclusive = TRUE))
#' Universe(4, 0.125, trials = 12, anchor = 0.5)
#' @export
Rule <- function(upper = NULL, lower = NULL, ordering = "semiorder", inclusive = FALSE) {
  forward_call("Rule")
}

#' @rdname Rule
#' @export
Universe <- function(stimuli, thresholds = NULL, ordering = "semiorder", inclusive = FALSE,
                     trials = NULL, anchor = NULL) {
  forward_call("Universe")
}
