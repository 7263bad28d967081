# The targets that have names: the project's own rules, the site, `fetch`, and one for each entry of TARGETS.

STEPS = {rule.name for rule in workflow.rules} - {"all"}

if project().rules:

    include: project_root() / project().rules


rule site:
    input:
        data=[],
        shown=TARGETS["all"],
    output:
        directory("results/site"),
    log:
        "logs/site.log",
    localrule: True
    params:
        job=lambda w: or_stop(site_job, project_root(), PLAN.names(target="full")),
    message:
        "build the site"
    shell:
        step("site")


# With no output it always runs, since the cache may have changed. It also fills the gaps of a data folder.
rule fetch:
    input:
        data=[],
    log:
        "logs/fetch.log",
    localrule: True
    params:
        job=lambda w: SPECS.fetch(sum(PLAN.downloads.values(), []), fill_gaps=True),
    message:
        "every data set and backbone: fetch"
    shell:
        step("fetch")


or_stop(PLAN.require_free_names, [rule.name for rule in workflow.rules if ALONE])

for target in [name for name in TARGETS if name != "all"]:

    rule:
        name:
            target
        input:
            TARGETS[target],


NAMED = [rule.name for rule in workflow.rules if rule.name not in STEPS]
follow_receipts(refuse=lambda target: or_stop(PLAN.refuse, target, NAMED))
