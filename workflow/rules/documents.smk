for target, files in COLLECTIONS.items():

    rule:
        name:
            f"gallery_{target}"
        input:
            data=files.ledger,
            tables=expand("figures/{study}.md", study=PLAN.names("table", target)),
        output:
            files.gallery,
        log:
            f"logs/gallery-{target}.log",
        localrule: True
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=500,
            runtime=5,
        params:
            job=PLAN.collection_job("gallery", target),
        message:
            "write {output}"
        shell:
            step("gallery")

    rule:
        name:
            f"report_{target}"
        input:
            data=[ROOT / "workflow" / "report" / "report.typ", files.ledger],
            figures=expand("figures/{study}.pdf", study=PLAN.names("figure", target)),
            tables=expand("results/{study}/table.json", study=PLAN.names("table", target)),
        output:
            files.report,
        log:
            f"logs/report-{target}.log",
        localrule: True
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=1000,
            runtime=5,
        params:
            job=PLAN.collection_job("report", target),
        message:
            "typeset {output}"
        shell:
            step("report")
