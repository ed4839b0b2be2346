"""What to run, running it, keeping the results, and the page. The measurements are one folder up."""
