"""What `fauxface demo` puts on a new server."""
