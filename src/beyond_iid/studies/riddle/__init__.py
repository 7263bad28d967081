"""Studies of Liu et al., "Retaining Knowledge for Learning with Dynamic Definition" (NeurIPS 2022)."""
