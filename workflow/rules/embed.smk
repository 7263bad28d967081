# The features themselves go to a cache outside results/, where a failed or interrupted job leaves them.

from beyond_iid.fingerprint import fingerprint
from beyond_iid.pipeline.job import job_file


def embed_job(wildcards):
    return job_file(
        dataset=wildcards.dataset,
        embedding=PLAN.settings("retention").embedding(wildcards.dataset).model_dump(mode="json"),
        data_folder=PLAN.config.data_folder,
        code=fingerprint("beyond_iid.pipeline.steps.embed"),
    )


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
    threads: max(1, (workflow.cores or 1) // 3)  # three data sets are embedded side by side
    resources:
        mem_mb=6000,
        runtime=240,
    params:
        job=embed_job,
    message:
        "{wildcards.dataset}: embed"
    shell:
        step("embed")
