# Every step runs in Snakemake's own interpreter, so conda is optional. For those who prefer it, from the
# top of the checkout: conda env create -f workflow/envs/beyond-iid.yaml, activate it, pip install -e .
name: beyond-iid
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - pip
