"""Where addresses are, by MaxMind-format databases that the user supplies. Nothing is downloaded or asked of anyone."""
