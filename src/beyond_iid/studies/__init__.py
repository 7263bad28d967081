"""One folder per figure or table, grouped by paper. docs/adding-a-study.md explains the parts."""
