\name{semiorders}
\alias{semiorders}
\alias{fubini}
\alias{stirling2}
\title{Count the Possible Patterns}
\description{
The numbers of semiorders and of weak orderings of \code{k} items, and of the ways to split \code{n}
items into \code{k} non-empty groups. Arguments are recycled.
}
\usage{
semiorders(k)
fubini(k, levels = Inf)
stirling2(n, k)
}
\arguments{
\item{n, k}{Whole numbers, 0 or more.}
\item{levels}{The most tied groups allowed.}
}
\value{A double vector, with a warning if a count is above \code{2^53} and so not exact.}
\examples{
\dontshow{if (nzchar(Sys.getenv("RETICULATE_PYTHON"))) withAutoprint(\{}
semiorders(1:6)
fubini(4, levels = 3)
stirling2(5, 1:5)
\dontshow{\})}
}
