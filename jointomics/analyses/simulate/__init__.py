"""``simulation_study``: methods compared on simulated studies."""
