"""Named sets of images."""
