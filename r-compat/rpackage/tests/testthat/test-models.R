stimuli <- c("A", "B", "BC", "C")

test_that("predict matches parameters by name and counts participants from 1", {
  trials <- data.frame(ppt = c("x", "y", "y"), shown = c("AB", "AC", "AB"))
  schedule <- read_schedule(trials,
    stimulus = "shown", cues = c("A", "B", "C"), outcome = c(AB = "common", AC = "rare")
  )
  model <- DeltaRule(schedule, stimuli = "B", target = "common")
  # After one AB trial, B has the weight `rate` for the common outcome.
  expect_equal(predict(model, c(phi = 3, rate = 0.2), 1), cbind(B = plogis(0.6)))
  expect_error(predict(model, c(phi = 3, rate = 0.2), 0), "from 1 to 2")
  expect_error(predict(model, c(phi = 3, speed = 0.2), 1), "no column rate")
})

test_that("a built-in model is searched and scored per participant, also after saveRDS", {
  human <- patterns(demo_people(), 0.125)
  model <- NNCAG(demo_schedule(), stimuli, "rare")
  search <- explore(model, list(phi = c(1, 5)), like = human, evaluations = 60, seed = 1)
  saveRDS(search, file <- tempfile())
  result <- compare(human, list(m = readRDS(file)), aggregate = "participant")
  expect_equal(c(result$aggregate, result$per_participant), c("participant", "m"))
  first <- subset(search, "p001")
  expect_equal(first$n, search$n[1])
  outputs <- predict(model, first$witnesses, 1)
  expect_equal(imac_rows(cbind(0.5, outputs), 0.125), first$inequality_matrices, ignore_attr = TRUE)
  expect_equal(result$people$m[1], has_patterns(first, subset(human, human$pattern[1])))
  expect_gt(min(misses(result, "m")$distance), 0)
  expect_equal(ceilings(result)$alpha, result$alpha)
  expect_equal(read_patterns(write_patterns(search, tempfile(fileext = ".csv")))$n, search$n)
})

test_that("an R function gets participant indices from 1", {
  scales <- rbind(c(1, 1), c(1, 0), c(0, 0))
  for (batched in c(TRUE, FALSE)) {
    search <- explore(function(p, i) unname(p * scales[i, ]), list(x = c(0, 1), y = c(0, 1)), 0.1,
      participants = c(10, 20, 30), evaluations = 200, batched = batched
    )
    expect_equal(search$n, c(3, 2, 1))
  }
})

test_that("explore takes fixed, integer and log parameters, and initial points", {
  bounds <- list(n = list(1, 3, "integer"), k = list(0.01, 100, "log"), c = 2)
  seen <- NULL
  model <- function(p) {
    seen <<- rbind(seen, p)
    cbind(A = p[, "n"], B = p[, "k"], C = p[, "c"])
  }
  explore(model, bounds, 0.1, evaluations = 300, initial_points = c(k = 7, n = 2))
  expect_setequal(seen[, "n"], 1:3)
  expect_equal(unique(seen[, "c"]), 2)
  expect_equal(seen[3, ], c(n = 2, k = 7, c = 2))
})

test_that("noise is averaged unless it is kept, and a single NA is a failed run", {
  model <- function(p) if (p[["x"]] > 0.9) NA else rbinom(3, 200, p[["x"]]) / 200
  search <- function(...) {
    explore(model, list(x = c(0, 1)), 0.05, evaluations = 2000, batched = FALSE, seed = 1, ...)
  }
  averaged <- search()
  expect_equal(c(averaged$n, averaged$noisy, averaged$failed > 0), c(1, TRUE, TRUE))
  expect_gt(search(noise = "keep")$n, 10)
})

test_that("tolerance stops a search, and the ranking has its search range", {
  human <- patterns(demo_people(), 0.125)
  model <- DeltaRule(demo_schedule(), stimuli, "rare")
  search <- explore(model, like = human, tolerance = 0.05, time_limit = 600, seed = 1)
  result <- compare(human, list(m = search))
  expect_true(search$converged)
  expect_equal(result$evaluations, search$evaluations)
  expect_lt(result$search_high - result$search_low, 0.05)
})
