\name{brutes}
\alias{brutes}
\alias{orderings}
\title{List the Possible Patterns}
\description{
\code{orderings} lists every semiorder or weak ordering. \code{brutes} lists those that a measure with
the given values can produce.
}
\usage{
orderings(length, ordering = "semiorder")
brutes(dependent, length, thresholds, ordering = "semiorder",
       return_matrices = TRUE, return_permutations = FALSE, threads = -1L)
}
\arguments{
\item{length}{The number of stimuli.}
\item{dependent}{The values that the measure can take. Unlike in clobe, it may also be a named list
with a scale per stimulus, and then \code{length} is not needed.}
\item{thresholds, ordering}{As in \code{\link{imac}}.}
\item{return_matrices}{Whether to list the patterns, or only count them.}
\item{return_permutations}{Whether to list every assignment of values to stimuli.}
\item{threads}{How many threads to use; -1 leaves the choice to torch.}
}
\value{
A list of \code{inequality_matrices}, sorted by their upper triangles read row by row, and their number
\code{n}. \code{brutes} puts \code{permutations} first. What was not asked for is \code{NULL}.
}
\examples{
\dontshow{if (nzchar(Sys.getenv("RETICULATE_PYTHON"))) withAutoprint(\{}
orderings(4)$n
brutes(0:10 / 10, 12, c(0.1, -0.1), return_matrices = FALSE)$n
brutes(list(chance = 0.5, A = 0:4 / 4, B = 0:2 / 2), thresholds = 0.1)$n
\dontshow{\})}
}
