"""From config to figures: the plan that the Snakefile reads, and the steps that its rules call."""
