rule draw:
    input:
        data=lambda w: PLAN.summary_file(w.study),
        first_run=FIRST_RUN,
    output:
        in_report("figures/{study}.png", "figure"),
        "figures/{study}.pdf",
    log:
        "logs/{study}/draw.log",
    wildcard_constraints:
        study=one_of(PLAN.names("figure")),
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        job=lambda w: PLAN.study_job("draw", "figure", w.study),
        caption=caption,
    message:
        "{wildcards.study}: draw"
    shell:
        step("draw")


rule tabulate:
    input:
        data=lambda w: PLAN.summary_file(w.study),
        first_run=FIRST_RUN,
    output:
        in_report("figures/{study}.csv", "table"),
        "figures/{study}.md",
        "figures/{study}.tex",
        "results/{study}/table.json",
    log:
        "logs/{study}/tabulate.log",
    wildcard_constraints:
        study=one_of(PLAN.names("table")),
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        job=lambda w: PLAN.study_job("tabulate", "table", w.study, w.get("row")),
        caption=caption,
    message:
        "{wildcards.study}: tabulate"
    shell:
        step("tabulate")


use rule tabulate as tabulate_row with:
    input:
        data="results/{study}/rows/{row}.parquet",
    output:
        "results/{study}/rows/{row}.md",
    log:
        "logs/{study}/tabulate-{row}.log",
