"""Models that users train on their own scans. No step here knows of any organ."""
