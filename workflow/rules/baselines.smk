# Table 8's networks take far longer than its sketches. With a rule of their own, they are not trained again
# when the sketch's code or settings change.

from beyond_iid.fingerprint import fingerprint
from beyond_iid.pipeline.job import job_file


def baselines_job(wildcards):
    settings = PLAN.settings("expressiveness")
    row = settings.datasets[wildcards.dataset]
    return job_file(
        dataset=wildcards.dataset,
        baselines=row.baselines.model_dump(mode="json"),
        most_examples=row.most_examples,
        learning_rate=settings.learning_rate,
        seed=PLAN.config.seed,
        data_folder=PLAN.config.data_folder,
        code=fingerprint("beyond_iid.pipeline.steps.baselines"),
    )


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
        job=baselines_job,
    message:
        "{wildcards.dataset}: train the baselines"
    shell:
        step("baselines")
