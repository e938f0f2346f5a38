\name{patterns}
\alias{imac}
\alias{imac_rows}
\alias{patterns}
\title{From Results to Ordinal Patterns}
\description{
\code{imac} gives the inequality matrix of one result. \code{imac_rows}, which clobe lacks, gives
those of many results in one call, and is far faster than a loop. \code{patterns} gives the distinct
ones with their counts.
}
\usage{
imac(probabilities, thresholds, ordering = "semiorder")
imac_rows(data, thresholds = NULL, ordering = "semiorder")
patterns(data, thresholds, ordering = "semiorder")
}
\arguments{
\item{probabilities}{One value per stimulus. A matrix is flattened.}
\item{data}{A matrix or numeric data frame, with a row per person and a column per stimulus.}
\item{thresholds}{\code{c(upper, lower)}, or one number \code{t} for \code{c(t, -t)}.}
\item{ordering}{\code{"semiorder"}, or \code{"weak"} to tie equal values only.}
}
\value{
Above the diagonal, cell \code{[i, j]} is 1 where value i minus value j is above the upper threshold,
-1 where it is below the lower one, and 0 otherwise. All other cells are 2.

\code{imac} returns a \code{k x k} matrix, and \code{imac_rows} a \code{k x k x rows} array.
\code{patterns} returns a list of \code{inequality_matrices} in order of first appearance, their
\code{counts} and \code{frequencies}, each row's \code{pattern}, and \code{n}.
}
\examples{
\dontshow{if (nzchar(Sys.getenv("RETICULATE_PYTHON"))) withAutoprint(\{}
imac(c(0.9, 0.5, 0.45), c(0.1, -0.1))
patterns(rbind(c(0.9, 0.5), c(0.1, 0.5), c(0.8, 0.5)), c(0.1, -0.1))$counts
\dontshow{\})}
}
