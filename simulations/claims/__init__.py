"""Measures the size, power or coverage of every test and interval that a finding or a default table gives.

Run ``python -m simulations.claims --help`` from the top of the repository. Each analysis has a file here with a list
``SCENARIOS``; ``frame.py`` says what a scenario is.
"""
