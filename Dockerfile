# The conformance check. To run it live, mount an R library that holds clobe at /r-library.
FROM mambaorg/micromamba:2.0.5

USER $MAMBA_USER
WORKDIR /home/$MAMBA_USER
COPY --chown=$MAMBA_USER:$MAMBA_USER environment.yml ./
RUN micromamba env create -y -q -n pyclobe -f environment.yml && micromamba clean -y --all

COPY --chown=$MAMBA_USER:$MAMBA_USER pyproject.toml README.md LICENSE ./
COPY --chown=$MAMBA_USER:$MAMBA_USER pyclobe pyclobe
COPY --chown=$MAMBA_USER:$MAMBA_USER r-compat r-compat
RUN micromamba run -n pyclobe pip install -q --no-cache-dir --only-binary=:all: -e .

# The base image's entry point activates this environment.
ENV ENV_NAME=pyclobe
CMD ["sh", "-c", "exec python -m pyclobe_rcompat check $([ -d /r-library ] && echo --live --r-library /r-library)"]
