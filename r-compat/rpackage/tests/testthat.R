library(testthat)
library(pyclobe)

test_check("pyclobe")
