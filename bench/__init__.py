"""The benchmark: `make bench`, or `make bench CASES='union estimate'` for some of it."""
