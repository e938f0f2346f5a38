#' Judge cognitive models by the ordinal patterns that they produce
#'
#' Replace `library(clobe)` with `library(pyclobe)`, and a script written for clobe 0.8.0 goes on
#' working. Sets of patterns are `k x k x n` arrays, and indices start at 1.
#'
#' For a whole study, go from [proportions()] to [patterns()], [explore()], \code{\link[=compare]{compare()}} and
#' [report()].
#'
#' @section Python:
#' The work is done in Python, which reticulate sets up at the first call. The very first time, that
#' downloads torch, which is large. To use a Python of your own, set the environment variable
#' `RETICULATE_PYTHON` before the first call.
#'
#' @section Parallel work:
#' clobe's nine functions work in [parallel::mclapply()]. The others cannot run in a fork of a
#' session that has used pyclobe, and say so: use [parallel::makeCluster()].
#'
#' @references
#' Dome, L., & Wills, A. J. (2025). g-Distance: On the comparison of model and human heterogeneity.
#' *Psychological Review*, 132(3), 632--655. \doi{10.1037/rev0000550}
"_PACKAGE"

utils::globalVariables(".Generic")
