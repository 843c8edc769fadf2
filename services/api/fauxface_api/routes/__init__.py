"""Routes only translate HTTP. The rules are in `fauxface_core`."""
