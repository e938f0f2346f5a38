# Every exported function goes through call_python(). protocol.py implements the other side.

state <- new.env(parent = emptyenv())

.onLoad <- function(libname, pkgname) {
  state$package_directory <- dirname(system.file("requirements.txt", package = pkgname, lib.loc = libname))
  # Only the libraries are asked of a registry: the Python package itself is inside this one.
  requirements <- readLines(file.path(state$package_directory, "requirements.txt"))
  reticulate::py_require(requirements, python_version = ">=3.14")
}

start_python <- function() {
  directory <- file.path(state$package_directory, "python")
  if (!dir.exists(file.path(directory, "pyclobe"))) {
    stop("this copy of pyclobe lacks its Python half, as git left its links as text; ",
      "install it from the built tarball",
      call. = FALSE
    )
  }
  state$handle_request <- tryCatch(
    reticulate::import_from_path("pyclobe_rcompat.frontend.dispatch", directory, delay_load = FALSE)$handle_request,
    error = function(e) {
      stop(
        "cannot start the Python half of pyclobe. If you chose a Python with RETICULATE_PYTHON, ",
        "unset that and restart R, or give it the libraries with\n  pip install -r ",
        shQuote(file.path(state$package_directory, "requirements.txt")), "\nThe cause was:\n",
        conditionMessage(e),
        call. = FALSE
      )
    }
  )
}

call_python <- function(name, arguments, call = sys.call(-1)) {
  if (is.null(state$handle_request)) start_python()
  reply <- state$handle_request(name, lapply(arguments, to_python))
  if (!is.list(reply)) return(if (length(dim(reply)) == 1) as.vector(reply) else reply)
  if (is.null(reply$.warnings)) return(from_python(reply))
  for (text in reply$.warnings) warning(simpleWarning(text, call))
  if (is.null(reply$.error)) return(from_python(reply$.reply))
  fields <- from_python(reply$.error)
  classes <- c(fields$class, "simpleError", "error", "condition")
  stop(structure(c(fields[names(fields) != "class"], list(call = call)), class = classes))
}

# Calls the Python function `name` with the calling function's arguments that are not NULL.
forward_call <- function(name, ...) {
  frame <- parent.frame()
  parameters <- setdiff(names(formals(sys.function(-1))), c("...", names(list(...))))
  arguments <- c(lapply(parameters, get, envir = frame), list(...))
  names(arguments)[seq_along(parameters)] <- parameters
  check_model_names(names(arguments[["models"]]), sys.call(-1))
  call_python(name, Filter(Negate(is.null), arguments), sys.call(-1))
}

check_model_names <- function(names, call) {
  if (anyNA(names) || !all(nzchar(names)) || anyDuplicated(names)) {
    text <- paste("models needs a different name for every model, got", toString(dQuote(names, FALSE)))
    stop(simpleError(text, call))
  }
}

# Converts R's index, or a label, to Python's.
to_python_index <- function(index) {
  if (!is.numeric(index)) return(as.character(index))
  if (anyNA(index) || any(index < 1)) stop("an index must be 1 or more, got ", toString(index), call. = FALSE)
  index - 1
}

# The dots keep R from matching an argument such as `m` to `method`.
call_method <- function(.result, .method, ..., .call = sys.call(-1)) {
  if (!inherits(.result, "pyclobe")) {
    text <- sprintf('result must inherit from class "pyclobe", got "%s"', class(.result)[1])
    stop(simpleError(text, .call))
  }
  call_python("method", Filter(Negate(is.null), list(self = .result, method = .method, ...)), .call)
}

forwarded_attributes <- c("names", "dimnames", "class", "levels", "na_values", "na_range")

to_python <- function(x) {
  attribute_list <- attributes(x)
  if (is.null(attribute_list)) {
    if (is.double(x)) return(if (length(x) == 1 || length(x) == 2) x else array(x, length(x)))
    if (is.null(x) || (length(x) == 1 && is.atomic(x) && !is.na(x))) return(x)
  } else if (length(attribute_list) == 1 && is.double(x) && !is.null(attribute_list$dim)) {
    return(x)
  }
  if (inherits(x, "pyclobe")) return(get_state(x))
  if (is.function(x)) return(wrap_for_python(x))
  type <- typeof(x)
  if (!type %in% c("list", "double", "integer", "logical", "character")) return(NULL)
  value <- unclass(x)
  attributes(value) <- NULL
  missing <- if (type %in% c("list", "double")) integer() else which(is.na(value))
  if (type == "list") {
    value <- lapply(value, to_python)
  } else if (type != "character") {
    dim(value) <- if (is.null(attribute_list$dim)) length(value) else attribute_list$dim
  }
  attribute_list <- lapply(attribute_list[intersect(names(attribute_list), forwarded_attributes)], to_python)
  list(.value = value, .type = type, .attributes = attribute_list, .missing = missing)
}

from_python <- function(x) {
  if (!is.list(x)) return(if (length(dim(x)) == 1) as.vector(x) else x)
  if (!is.null(x$.cells)) {
    cube <- as.double(x$.cells) - 1
    dim(cube) <- as.vector(x$dim)
    return(cube)
  }
  if (is.null(x$.missing)) return(lapply(x, from_python))
  value <- from_python(x$.value)
  if (length(x$.missing)) value[x$.missing] <- NA
  if (length(x$.attributes)) attributes(value) <- lapply(x$.attributes, from_python)
  if (inherits(value, "pyclobe")) attr(value, "made") <- get_fields(value)
  value
}

# Wraps `f` for Python. The wrapper returns its value and an error message, "" after an interrupt.
wrap_for_python <- function(f) {
  function(...) {
    tryCatch(
      list(to_python(f(...)), NULL),
      error = function(e) list(NULL, conditionMessage(e)),
      interrupt = function(e) list(NULL, "")
    )
  }
}

resolve_seed <- function(seed) {
  if (is.null(seed)) sample.int(.Machine$integer.max, 1) else seed # so that set.seed() works
}
