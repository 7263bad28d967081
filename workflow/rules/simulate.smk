# Shards are sent to a cluster. The rules after them take seconds, and run where Snakemake does.


rule simulate:
    input:
        data=lambda w: PLAN.shards(w.study)[w.shard].settings.inputs(),
    output:
        "results/{study}/shards/{shard}.parquet",
    log:
        "logs/{study}/simulate-{shard}.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda w: PLAN.studies[w.study].memory_mb,
        runtime=lambda w: PLAN.studies[w.study].minutes,
    params:
        job=lambda w: PLAN.simulate_job(w.study, w.shard),
    message:
        "{wildcards.study}: simulate {wildcards.shard}"
    shell:
        step("simulate")


rule aggregate:
    input:
        data=lambda w: PLAN.shard_files(w.study),
    output:
        "results/{study}/summary.parquet",
    log:
        "logs/{study}/aggregate.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        job=lambda w: PLAN.study_job("aggregate", "compute", w.study, w.get("row")),
    message:
        "{wildcards.study}: aggregate"
    shell:
        step("aggregate")


use rule aggregate as aggregate_row with:
    input:
        data="results/{study}/shards/{row}.parquet",
    output:
        "results/{study}/rows/{row}.parquet",
    log:
        "logs/{study}/aggregate-{row}.log",
