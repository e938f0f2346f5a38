\name{forecast}
\alias{forecast}
\title{Forecast the Patterns Not Yet Seen}
\description{Estimates how many new patterns more people or model runs would show.}
\usage{forecast(found, more = NULL, universal = NULL, level = 0.95)}
\arguments{
\item{found}{The result of \code{\link{patterns}}, or the count of each pattern.}
\item{more}{Numbers of further rows. By default, as many as there are.}
\item{universal}{The number of possible patterns, which no forecast then passes.}
\item{level}{The level of the intervals.}
}
\value{
A data frame with a row per value of \code{more}: the expected number of \code{new} patterns, from
\code{new_low} to \code{new_high}. Each row also has the chance \code{unseen} that the very next row is
new, from \code{unseen_low} to \code{unseen_high}, and its estimate \code{good_turing}.
}
\examples{
\dontshow{if (nzchar(Sys.getenv("RETICULATE_PYTHON"))) withAutoprint(\{}
forecast(c(40, 12, 5, 2, 2, 1, 1, 1), more = c(50, 500))
\dontshow{\})}
}
