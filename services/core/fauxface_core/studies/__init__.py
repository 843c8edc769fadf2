"""A protocol, a frozen choice of images, and the people who rate them."""
