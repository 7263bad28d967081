# The features themselves go to a cache outside results/, where a failed or interrupted job leaves them.


rule embed:
    input:
        data=[],
    output:
        "results/embeddings/{dataset}.json",
    log:
        "logs/embeddings/{dataset}.log",
    priority: 2
    conda:
        ENVIRONMENT
    threads: 2  # three data sets are embedded side by side
    resources:
        mem_mb=6000,
        runtime=240,
    params:
        job=lambda w: PLAN.embed_job(w.dataset),
    message:
        "{wildcards.dataset}: embed"
    shell:
        step("embed")
