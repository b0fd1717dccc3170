"""Plain sentences, plots and the HTML page. Each analysis has a package here, named after it."""
