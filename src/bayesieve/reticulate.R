# Run when R imports the package. It mends what reticulate loses on the way between R and Python.
local({
  reticulate <- asNamespace("reticulate")
  method <- function(generic, class, definition) registerS3method(generic, class, definition, reticulate)

  # Left alone, NA becomes TRUE or FALSE, the text "NA", or an error. Newer versions have an option for it.
  options(reticulate.pandas_use_nullable_dtypes = TRUE)
  with_gaps <- function(column) {
    if (!anyNA(column)) return(column)
    if (inherits(column, c("Date", "POSIXt"))) return(format(column, "%Y-%m-%d %H:%M:%S"))
    if (is.logical(column) || (is.integer(column) && !is.factor(column))) as.numeric(column) else column
  }
  method("r_to_py", "data.frame", function(x, convert = FALSE) {
    x[] <- lapply(x, with_gaps)
    reticulate$r_to_py.data.frame(x, convert)
  })
  method("r_to_py", "Surv", function(x, convert = FALSE) {
    if (attr(x, "type") != "right") stop("bayesieve takes right-censored times: Surv(time, event).")
    reticulate::r_to_py(data.frame(event = unclass(x)[, "status"], time = unclass(x)[, "time"]), convert)
  })

  # Reticulate's own methods would go first, were it not for a class in front of theirs.
  is_old <- utils::packageVersion("reticulate") < "1.38"  # from before NumPy 2, so that it converts no array
  reticulate::register_class_filter(function(classes) {
    is_frame <- any(c("pandas.DataFrame", "pandas.core.frame.DataFrame") %in% classes)
    c(if (is_frame) "bayesieve_frame", if (is_old && "numpy.ndarray" %in% classes) "bayesieve_array", classes)
  })
  apply_in_python <- function(code, x) reticulate::py_call(reticulate::py_eval(code, convert = FALSE), x)

  as_vector <- function(cells) {
    c(logical(), unlist(lapply(cells, function(cell) if (is.null(cell)) NA else cell)))
  }
  method("py_to_r", "bayesieve_array", function(x) {
    cells <- reticulate::py_to_r(apply_in_python("lambda x: x.tolist()", x))
    if (is.list(cells) && length(cells)) do.call(rbind, cells) else as_vector(cells)
  })
  method("py_to_r", "bayesieve_frame", function(x) {
    if (is_old) {
      listing <- "lambda x: {str(k): c.astype(object).where(c.notna(), None).tolist() for k, c in x.items()}"
      columns <- reticulate::py_to_r(apply_in_python(listing, x))
      return(as.data.frame(lapply(columns, as_vector), check.names = FALSE))
    }
    # No version converts the text that pandas 3 keeps in Arrow.
    plain <- "lambda x: x.astype({k: object for k, c in x.items() if hasattr(c.dtype, 'storage')})"
    reticulate$py_to_r.pandas.core.frame.DataFrame(apply_in_python(plain, x))
  })
  if (is_old) {
    method("r_to_py", "factor", function(x, convert = FALSE) {
      reticulate::r_to_py(lapply(as.character(x), function(level) if (!is.na(level)) level), convert)
    })
  }
})
