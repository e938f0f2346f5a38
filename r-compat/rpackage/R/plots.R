#' Plot results
#'
#' Plots are drawn on R's current device, and fill the current panel, so they work with
#' `par(mfrow = )` and in knitr. A model has the same colour and marker in every plot of a result.
#'
#' `plot` of a comparison shows the models by alpha and beta. `plot_weights` shows each model's g
#' against the weight, and `plot_frequencies` the people's commonest patterns. `plot_pattern` draws
#' one pattern as a Hasse diagram, and `plot_slice` a slice through a search's parameter space.
#'
#' @param x For `plot`, a result of \code{\link[=compare]{compare()}}, [split_half()], [replication()], [recovery()],
#'   [sweep()], [compare_groups()], [forecast()] or [explore()]. For `plot_slice`, the parameter that
#'   runs across.
#' @param ... For a comparison, `zone = split_half(...)` and `replication = replication(...)` add
#'   those standards.
#' @param legend Whether to draw a legend.
#' @param result The result of \code{\link[=compare]{compare()}}.
#' @param top How many patterns to show.
#' @param patterns A pattern set, or a `k x k x n` array.
#' @param index Which pattern to draw: its index, or its label.
#' @param stimuli Names for the stimuli. By default, the set's.
#' @param found The result of [explore()].
#' @param y The parameter that runs up.
#' @param model,batched The model that was searched, and whether it takes a matrix.
#' @param at The values of the other parameters, by name. By default, the middle of their bounds.
#' @param points The number of grid points along each side.
#' @param participant For a search per participant, the id of the one to evaluate.
#' @return The result that was plotted, invisibly.
#' @examples
#' human <- patterns(demo_people(), 0.125)
#' result <- compare(human, demo_files()$models)
#' plot(result, zone = split_half(human, seed = 1))
#' plot_weights(result)
#' plot_frequencies(result, top = 5)
#' plot_pattern(human, 1)
#' model <- function(p) cbind(A = p[, "x"], B = p[, "y"]^2)
#' found <- explore(model, list(x = c(0, 1), y = c(0, 1)), 0.1, evaluations = 300, seed = 1)
#' plot_slice(found, "x", "y", model)
#' @name plots
#' @export
plot.pyclobe <- function(x, ..., legend = TRUE) draw_plot(x, "plot", legend = legend, ...)

#' @rdname plots
#' @export
plot_weights <- function(result, legend = TRUE) draw_plot(result, "plot_weights", legend = legend)

#' @rdname plots
#' @export
plot_frequencies <- function(result, top = 15, legend = TRUE) {
  draw_plot(result, "plot_frequencies", top = top, legend = legend)
}

#' @rdname plots
#' @export
plot_pattern <- function(patterns, index = 1, stimuli = NULL) {
  draw_plot(patterns, "plot_pattern", index = to_python_index(index), stimuli = stimuli)
}

#' @rdname plots
#' @export
plot_slice <- function(found, x, y, model, batched = TRUE, at = NULL, points = 60, legend = TRUE,
                       participant = NULL) {
  if (!inherits(model, "pyclobe_Model")) {
    patterns <- if (is.null(found$pooled)) found else found$pooled
    names <- utils::head(names(patterns$witnesses), -dim(patterns$inequality_matrices)[1])
    model <- wrap_model(model, names, batched, patterns$stimuli)
  }
  draw_plot(found, "plot_slice",
    x = x, y = y, model = model, at = at, points = points, legend = legend, participant = participant
  )
}

draw_plot <- function(.result, .method, ...) {
  margins <- graphics::par(mar = rep(0, 4))
  on.exit(graphics::par(margins))
  graphics::plot.new()
  graphics::plot.window(0:1, 0:1, xaxs = "i", yaxs = "i")
  dpi <- max(200, grDevices::dev.size("px")[1] / grDevices::dev.size("in")[1])
  arguments <- list(self = .result, method = .method, inches = graphics::par("pin"), dpi = dpi, ...)
  raster <- call_python("raster", Filter(Negate(is.null), arguments), sys.call(-1))
  pixels <- readBin(raster$pixels, "integer", prod(raster$size), endian = "little")
  graphics::rasterImage(structure(pixels, dim = raster$size, class = "nativeRaster"), 0, 0, 1, 1)
  invisible(.result)
}
