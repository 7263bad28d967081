"""The MNIST row of Table 5, on the 5,000 images that need no download."""
