# Table 8's networks take far longer than its sketches. With a rule of their own, they are not trained again
# when the sketch's code or settings change.


rule baselines:
    input:
        data=[],
    output:
        "results/expressiveness/baselines/{dataset}.parquet",
    log:
        "logs/expressiveness/baselines-{dataset}.log",
    priority: 2
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=4000,
        runtime=120,
    params:
        job=lambda w: PLAN.baselines_job(w.dataset),
    message:
        "{wildcards.dataset}: train the baselines"
    shell:
        step("baselines")
