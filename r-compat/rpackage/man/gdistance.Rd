\name{gdistance}
\alias{gdistance}
\alias{pattern_distance}
\title{Distances Between Patterns}
\description{
\code{gdistance} scores a model's patterns against people's. \code{pattern_distance} measures how far
apart single patterns are.
}
\usage{
gdistance(human, model, universal, weight, frequencies, xtdo = FALSE)
pattern_distance(x, y = x, method = c("kemeny", "hamming"))
}
\arguments{
\item{human, model, x, y}{A \code{k x k x n} array of patterns, or one matrix.}
\item{universal}{The number of possible patterns.}
\item{weight}{The weight of accommodation, from 0 to 1.}
\item{frequencies}{The share of people with each human pattern.}
\item{xtdo}{Whether to return the parts of g-distance too.}
\item{method}{\code{"kemeny"} adds up the absolute differences of the cells above the diagonal;
\code{"hamming"} counts those that differ.}
}
\value{
\code{gdistance} returns a list of \code{gdistance} and, with \code{xtdo}, \code{alpha} (the share of
people whose pattern the model produces), \code{beta} (the share of the patterns that nobody shows
that it produces) and \code{accommodation} (the indices of the human patterns that it produces).

\code{pattern_distance} returns a matrix with a row per pattern of \code{x}.
}
\examples{
\dontshow{if (nzchar(Sys.getenv("RETICULATE_PYTHON"))) withAutoprint(\{}
every <- orderings(3)$inequality_matrices
gdistance(every[, , 1:2], every[, , 2:4], 19, 0.5, c(0.25, 0.75), xtdo = TRUE)
pattern_distance(every[, , 1:3])
\dontshow{\})}
}
