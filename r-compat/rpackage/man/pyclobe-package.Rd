\name{pyclobe-package}
\alias{pyclobe}
\alias{pyclobe-package}
\title{Ordinal Patterns and g-Distance}
\description{
Replace \code{library(clobe)} with \code{library(pyclobe)}, and a script written for clobe 0.8.0
runs on the Python package pyclobe. Sets of patterns are \code{k x k x n} arrays, and indices start
at 1.
}
\section{Finding Python}{
Before the first call, run \code{Sys.setenv(RETICULATE_PYTHON = "/path/to/python")} with the Python
in which pyclobe is installed. The first call takes a few seconds, as it loads torch.
}
\references{
Dome, L., & Wills, A. J. (2025). g-Distance: On the comparison of model and human heterogeneity.
\emph{Psychological Review}, 132(3), 632--655.
}
\seealso{\code{\link{patterns}}, \code{\link{gdistance}}, \code{\link{compare}}}
