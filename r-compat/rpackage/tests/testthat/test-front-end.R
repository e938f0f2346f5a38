people <- data.frame(A = c(0.9, 0.8, 0.5, 0.9), B = c(0.5, 0.4, 0.5, 0.1), C = c(0, 0, 0.5, 0.5))

test_that("arrays are k x k x n and indices start at 1", {
  found <- patterns(people, c(0.1, -0.1))
  expect_identical(found$inequality_matrices[, , 3], rbind(c(2, 1, 1), c(2, 2, -1), c(2, 2, 2)))
  expect_identical(found$pattern, c(1L, 1L, 2L, 3L))
  expect_identical(imac_rows(people, 0.1), found$inequality_matrices[, , found$pattern])
  expect_identical(patterns(as.matrix(people), 0.1), found)
})

test_that("R's ways of calling work", {
  every <- orderings(3L)$inequality_matrices
  expect_identical(pattern_distance(every[, , 1], every[, , 19], "h"), matrix(3))
  expect_identical(stirling2(4:5, 2), c(7, 15))
  expect_identical(semiorders(integer()), numeric())
  expect_identical(imac(people[1, ], 0.1), imac(c(0.9, 0.5, 0), 0.1))
  expect_identical(imac(7, 0.1), matrix(2))
  counted <- brutes(0:10 / 10, 12, 0.1, return_matrices = FALSE, threads = 1)
  expect_identical(counted, list(permutations = NULL, inequality_matrices = NULL, n = 449989909383))
})

test_that("an integer NA is missing, not a large negative number", {
  expect_true(is.na(imac(c(1L, NA), 0.1)[1, 2]))
  expect_error(patterns(rbind(1:2, c(NA, 1L)), 0.1), "missing values")
})

test_that("errors and warnings are plain R conditions", {
  error <- tryCatch(orderings(3, "total"), error = identity)
  expect_s3_class(error, c("simpleError", "error", "condition"), exact = TRUE)
  expect_identical(conditionCall(error), quote(orderings(3, "total")))
  expect_error(patterns(cbind(people, who = "p"), 0.1), "'who' is not numeric")
  for (i in 1:2) expect_warning(semiorders(14:15), "2\\^53", class = "simpleWarning")
})

test_that("compare matches columns by name", {
  models <- list(swapped = people[c("C", "A", "B")], one = imac_rows(people[1, ], 0.1))
  ranking <- compare(cbind(people, who = letters[1:4]), models, thresholds = 0.1, id = "who")
  expect_s3_class(ranking, "data.frame")
  expect_identical(ranking$model, c("swapped", "one"))
  expect_equal(ranking$gdistance, c(0, sqrt(0.5 * 0.25)))
  expect_identical(compare(patterns(people, 0.1), models["one"], 19)$alpha, 0.5)
  expect_error(compare(patterns(people, 0.1), models, 19), "compare\\(people, models, thresholds")
})

test_that("a universal set keeps its stimulus names", {
  universe <- brutes(list(C = c(0, 0.5), A = 5:9 / 10, B = 1:5 / 10), thresholds = 0.1)
  models <- list(m = data.frame(A = 0, B = 0.5, C = 1))
  expect_identical(compare(people, models, universe, thresholds = 0.1)$outside, 1L)
})

test_that("split_half follows set.seed, and forecast has a row per horizon", {
  halves <- lapply(1:2, function(i) {
    set.seed(1)
    split_half(patterns(people, 0.1), 19, splits = 50)
  })
  expect_identical(halves[[1]], halves[[2]])
  expect_setequal(halves[[1]]$alpha, c(0, 0.5))
  outlook <- forecast(patterns(people, 0.1), more = c(0, 1e6), universal = 19)
  expect_identical(outlook$good_turing, c(0.5, 0.5))
  expect_true(outlook$new[1] == 0 && outlook$new_high[2] <= 16)
})

test_that("clobe's plain list is never matched with raw or named models", {
  for (t in list(c(0.1, -0.1), 0.5)) {
    bare <- patterns(data.frame(A = 0.9, B = 0.1), t)
    expect_error(compare(bare, list(m = data.frame(B = 0.1, A = 0.9)), thresholds = 0.1), "plain list")
  }
  counted <- brutes(0:10 / 10, 3, 0.1, return_matrices = FALSE)
  expect_error(compare(people, list(m = people), counted, thresholds = 0.1), "without its matrices")
})

test_that("errors count from 1 and name R's arguments", {
  x <- matrix(0.5, 4, 3)
  x[3, 2] <- NA
  error <- expect_error(patterns(x, 0.1), "in row 3, column 2;", class = "pyclobe_missing_values_error")
  expect_identical(error[c("rows", "columns")], list(rows = 3L, columns = 2L))
  expect_error(compare(demo_people()$table, demo_files()$models, thresholds = 0.125), "trials = 12")
  expect_error(patterns(cbind(people, age = 19:22), 0.1, id = "A"), 'columns = c("B", "C")', fixed = TRUE)
  expect_error(read_table("absent.csv"), "no such file")
})

test_that("a psp result keeps its counts", {
  cube <- array(c(imac(c(0.9, 0.5, 0), 0.1), rep(NA, 9)), c(3, 3, 2))
  run <- list(ordinal_patterns = cube, ordinal_counts = matrix(c(5, 1171), 1), iterations = 9)
  expect_identical(compare(people, list(m = run), thresholds = 0.1)$failed, 1171L)
  expect_error(forecast(run), "not independent draws")
})

test_that("integer64 keeps its values", {
  skip_if_not_installed("bit64")
  big <- data.frame(A = bit64::as.integer64(c(900, 100)), B = bit64::as.integer64(c(500, 500)))
  expect_identical(patterns(big, 50), patterns(rbind(c(900, 500), c(100, 500)), 50))
  expect_identical(imac(big$A, 50)[1, 2], 1)
  expect_identical(labels(patterns(big, 50, columns = c("A", "B"))), c("A > B", "B > A"))
})

test_that("odd arguments are treated as clobe treats them", {
  every <- orderings(3)$inequality_matrices
  expect_identical(semiorders(c(a = 3, b = 4)), c(a = 19, b = 183))
  expect_identical(semiorders(NULL), numeric())
  expect_error(brutes(0:1, 2, 0.1, threads = 0), "threads")
  expect_error(gdistance(every[, , 1], every, 19, NULL, 1), "weight")
  expect_error(gdistance(every[, , 1], every, Inf, 0.5, 1), "universal .* got Inf")
})
