"""Pure functions over one trials table."""
