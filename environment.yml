# Python with R, for the conformance check and the R package. pip installs the other libraries.
name: pyclobe
channels:
  - conda-forge
  - nodefaults
dependencies:
  # reticulate needs a shared libpython, which conda-forge lacks for 3.15.
  - python=3.14
  - pip
  # With another BLAS, rpy2 prints an error at each import.
  - libblas=*=*openblas
  - pytorch-cpu
  - rpy2=3.6
  - r-base=4.5
  - r-reticulate
