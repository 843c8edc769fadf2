"""The HTTP service: routes, authentication and pages."""
