"""Models that were trained or registered here."""
