people <- demo_people()
human <- patterns(people, 0.125)
outputs <- lapply(demo_files()$models, read.csv)
result <- compare(human, outputs)

test_that("proportions agree with tapply, from a data frame with factors and gaps", {
  trials <- read.csv(demo_files()$trials, stringsAsFactors = TRUE)
  trials$response[1:3] <- NA
  trials$extra <- I(as.list(seq_len(nrow(trials))))
  found <- proportions(trials, stimulus = "stimulus", response = "response", target = "rare", exclude = NA)
  expected <- with(trials, tapply(response == "rare", list(ppt, stimulus), mean, na.rm = TRUE))
  expect_equal(as.matrix(found$table[-1]), expected, ignore_attr = TRUE)
  expect_identical(found$trials$A[1:2], c(9L, 12L))
})

test_that("compare agrees with clobe's own functions", {
  model <- patterns(outputs$attention, 0.125)$inequality_matrices
  score <- gdistance(human$inequality_matrices, model, 2371, 0.5, human$frequencies)
  expect_equal(compare(human, outputs[1], 2371)$gdistance, score$gdistance)
  from_table <- compare(people$table, outputs, thresholds = Rule(0.125), trials = 12)
  expect_identical(from_table$table, result$table)
  expect_identical(class(result[1:2]), "data.frame")
  expect_equal(sum(!result$people$attention), sum(misses(result, "attention")$count))
})

test_that("a model may be given by person", {
  own <- list(a = cbind(A = 0.9, B = 0.1), b = data.frame(A = 0.9, B = 0.1))
  two <- data.frame(ppt = c("a", "b"), A = c(0.9, 0.1), B = 0.5)
  expect_identical(compare(two, list(m = own), thresholds = 0.1)$people$m, c(TRUE, FALSE))
})

test_that("results survive saveRDS, and an edited one is not trusted", {
  file <- tempfile()
  saveRDS(list(result, human), file)
  again <- readRDS(file)
  expect_identical(ceilings(again[[1]])$table, ceilings(result)$table)
  expect_output(print(again[[1]]), "is the best model")
  expect_identical(compare(again[[2]], outputs)$table, result$table)
  people$table$A <- 0
  expect_error(patterns(people, 0.125), "was edited")
  result$alpha <- -1
  expect_output(print(result), "-1")
})

test_that("sets count from 1", {
  expect_identical(labels(subset(human, c(3, 1))), labels(human)[c(3, 1)])
  expect_output(print(human), paste0(which.max(human$counts), " +", max(human$counts)))
  expect_identical(has_patterns(subset(human, -1), human$inequality_matrices[, , c(1, 2, 1)]), c(FALSE, TRUE, FALSE))
  expect_identical(((human - subset(human, 1)) | subset(human, 1))$n, as.double(human$n))
  expect_identical(as.data.frame(human)$count, human$counts)
})

test_that("base's proportions and sweep still work", {
  m <- matrix(1:4, 2, dimnames = list(a = 1:2, b = 1:2))
  halve <- function(x, y) x / y / 2
  frame <- data.frame(a = 1:2, b = 3:4)
  for (call in expression(
    proportions(m, 1), proportions(x = m, margin = "b"), proportions(frame),
    sweep(m, 2, 1:2), sweep(STATS = 1:2, x = m, MARGIN = "a", FUN = "halve"), sweep(frame, 2, c(1, 3), "/")
  )) {
    in_base <- call
    in_base[[1]] <- call("::", quote(base), call[[1]])
    expect_identical(eval(call), eval(in_base))
  }
  swept <- sweep(people$table, outputs, 0.125, trials = 12)
  expect_identical(swept$gdistance, result$gdistance)
})

test_that("explore takes R functions, and set.seed repeats it", {
  bounds <- list(x = c(0, 1), y = c(0, 1))
  noisy <- function(p) c(B = p[["y"]], A = p[["x"]]) + stats::rnorm(2, 0, 0.01)
  runs <- lapply(1:2, function(i) {
    set.seed(1)
    explore(noisy, bounds, 0.1, stimuli = c("A", "B"), anchor = 0.5, evaluations = 4000, batched = FALSE)
  })
  expect_identical(runs[[1]]$witnesses, runs[[2]]$witnesses)
  expect_identical(c(runs[[1]]$n, runs[[1]]$evaluations), c(19, 4000))
  expect_gt(parameters(runs[[1]], "A > anchor > B")[["x"]], 0.55)
  failing <- function(p) data.frame(A = ifelse(p[, "x"] > 0.5, NA, 1L), B = p[, "y"])
  expect_gt(explore(failing, bounds, 0.1, evaluations = 300)$failed, 50)
  error <- expect_error(
    explore(function(p) if (any(p[, "x"] == 1)) stop("too far") else p, bounds, 0.1, seed = 1),
    "too far.* x = 1", class = "pyclobe_model_error"
  )
  expect_identical(error$found$n, 3)
})

test_that("the discovery curve passes through the people, and ends at the forecast", {
  outlook <- forecast(human, more = 200)
  curve <- discovery_curve(outlook, m = 200, points = 1)
  expect_equal(curve$rows, c(1, 120, 320))
  expect_equal(curve$patterns, c(1, human$n, human$n + outlook$new))
})

test_that("a sample of partitions is fitted as it comes", {
  drawn <- pitman_yor_sample(50, alpha = 3, size = 400, seed = 1)
  expect_equal(pitman_yor_fit(drawn)$alpha, 3, tolerance = 0.05)
  expect_equal(pitman_yor_fit(drawn), pitman_yor_fit(lapply(1:400, \(i) drawn[i, ])))
})

test_that("plots appear on R's device", {
  skip_if_not(capabilities("png"))
  bytes <- function(draw) {
    file <- tempfile(fileext = ".png")
    grDevices::png(file)
    draw
    grDevices::dev.off()
    file.size(file)
  }
  blank <- bytes(graphics::plot.new())
  found <- explore(abs, list(x = c(0, 1), y = c(0, 1)), 0.1, evaluations = 300)
  expect_gt(bytes(plot(result, replication = replication(human))), 5 * blank)
  expect_gt(bytes(plot(forecast(human), legend = FALSE)), 5 * blank)
  expect_gt(bytes(plot_slice(found, "x", "y", abs)), 5 * blank)
})

test_that("repeated or missing names are an error, and never drop a column or a model", {
  bounds <- list(x = c(0, 1), y = c(0, 1), z = c(0, 1))
  partly_named <- function(p) cbind(first = p[, 1], p[, 2]^2, p[, 3]^2)
  expect_error(explore(partly_named, bounds, 0.1, evaluations = 10), "different name for every column")
  paths <- demo_files()$models
  expect_error(compare(human, stats::setNames(paths, c("a", "a", "b"))), "every model")
  expect_error(compare(human, stats::setNames(paths, c("a", "", "b"))), "every model")
})

test_that("outputs are matched by name with a data frame in like, and between rows", {
  like <- data.frame(A = c(0.91, 0.83), B = c(0.12, 0.27))
  bounds <- list(B = c(0, 0.2), A = c(0.8, 1))
  expect_equal(labels(explore(identity, bounds, 0.1, like = like, evaluations = 50)), "A > B")
  shuffled <- explore(sample, bounds, 0.1, like = like, evaluations = 50, batched = FALSE)
  expect_equal(labels(shuffled), "A > B")
})

test_that("subset treats factors, NA and unquoted names as base R does", {
  expect_equal(labels(subset(human, factor(human$labels[3:4]))), human$labels[3:4])
  expect_equal(labels(subset(human, c(NA, TRUE, rep(FALSE, human$n - 2)))), human$labels[2])
  people <- demo_people()
  expect_equal(subset(people, ifelse(ppt == "p002", TRUE, NA))$table$ppt, "p002")
  expect_equal(subset(people, select = c(B, C))$stimuli, c("anchor", "B", "C"))
  expect_error(plot_pattern(human, 0), "1 or more")
})

test_that("large ids match the names that split gives them", {
  people <- data.frame(ppt = c(1e5, 2e5), A = c(0.91, 0.12), B = c(0.53, 0.57))
  models <- list(m = split(people[-1], people$ppt))
  expect_equal(compare(people, models, thresholds = 0.1)$alpha, 1)
})

test_that("a seed repeats noise on a cluster", {
  cluster <- parallel::makeCluster(2)
  on.exit(parallel::stopCluster(cluster))
  model <- function(p) p + stats::rnorm(length(p), 0, 0.01)
  environment(model) <- globalenv()
  bounds <- list(x = c(0, 1), y = c(0, 1))
  runs <- lapply(1:2, function(i) explore(model, bounds, 0.1, evaluations = 600, seed = 1, executor = cluster))
  expect_identical(runs[[1]]$witnesses, runs[[2]]$witnesses)
  expect_equal(runs[[1]]$n, 3)
})
