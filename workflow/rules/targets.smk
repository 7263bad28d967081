for target in [name for name in TARGETS if name != "all"]:

    rule:
        name:
            target
        input:
            TARGETS[target],


rule benchmarks:
    log:
        "logs/benchmarks.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: workflow.cores  # nothing else may run beside a measurement
    resources:
        mem_mb=4000,
        runtime=30,
    shell:
        """
        mkdir -p docs
        "$BEYOND_IID_PYTHON" -m beyond_iid.benchmarks --output docs/benchmarks.md 2>&1 | tee {log:q}
        """


or_stop(
    PLAN.refuse_unknown,
    workflow.dag_settings.targets if workflow.dag_settings else [],
    [rule.name for rule in workflow.rules],
)
