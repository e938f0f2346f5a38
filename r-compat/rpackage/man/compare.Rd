\name{compare}
\alias{compare}
\alias{split_half}
\title{Compare Models With People, and People With Each Other}
\description{
\code{compare} ranks models by g-distance. \code{split_half} scores one random half of the people as a
model of the other; the range of its scores is the zone of adequacy.
}
\usage{
compare(human, models, universal = NULL, weight = 0.5, thresholds = NULL,
        ordering = "semiorder", id = NULL)
split_half(human, universal = NULL, splits = 10000, weight = 0.5, seed = NULL,
           thresholds = NULL, ordering = "semiorder", id = NULL)
}
\arguments{
\item{human}{A data frame with a row per person and a column per stimulus, or the result of
\code{\link{patterns}}.}
\item{models}{A named list. A model is a data frame or matrix of raw outputs, an array of patterns, or
the result of \code{\link{patterns}} or of the package psp's search.}
\item{universal}{The number of possible patterns, or a result of \code{\link{brutes}} or
\code{\link{orderings}}. By default, the set that the thresholds imply.}
\item{weight}{The weight of accommodation, from 0 to 1.}
\item{thresholds, ordering}{As in \code{\link{imac}}. Needed for raw results and for the default
\code{universal}.}
\item{id}{The column of \code{human} that identifies each person.}
\item{splits}{The number of random splits.}
\item{seed}{A whole number. By default it is drawn from R's generator.}
}
\details{
Give people and models as data frames where you can: their columns are then matched by name and
discretised alike. The result of \code{patterns} is exactly clobe's, so it has neither stimulus names
nor thresholds, and is matched by position.
}
\value{
\code{compare} returns a data frame with the best model first: \code{model}, \code{patterns},
\code{alpha}, \code{beta}, \code{gdistance}, \code{outside} (patterns not in the universal set), a
95\% interval \code{alpha_low} to \code{alpha_high}, and the \code{gdistance_low} to
\code{gdistance_high} that follow from it.

\code{split_half} returns a data frame of \code{alpha}, \code{beta} and \code{gdistance} per split.
}
\examples{
\dontshow{if (nzchar(Sys.getenv("RETICULATE_PYTHON"))) withAutoprint(\{}
people <- data.frame(A = c(0.9, 0.8, 0.5, 0.9), B = c(0.5, 0.4, 0.5, 0.1))
models <- list(prefers_A = data.frame(B = 0.2, A = 0.8), prefers_B = data.frame(A = 0.2, B = 0.8))
compare(people, models, thresholds = 0.1)
split_half(people, splits = 3, thresholds = 0.1)
\dontshow{\})}
}
