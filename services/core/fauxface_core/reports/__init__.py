"""Results as pages that work offline, with their figures."""
