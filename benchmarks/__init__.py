"""Every measurement of everask, and the page that reports them. Start with `python -m benchmarks --help`."""
