"""Our sketch on all of MNIST: tuned, at its defaults, and over five updates."""
