# ./run snakemake --profile workflow/profiles/slurm --config scale=10
# Each rule states its own threads, memory and run time. docs/cluster.md says how to name an account.
executor: slurm
jobs: 100
local-cores: 2
latency-wait: 60
rerun-incomplete: true
