# bench.sh lists the variables that choose what runs.
.PHONY: bench
bench:
	@$(SETUP) build test programs bench jdks
	@$(SUBMAKE) all
	@tests/bench/bench.sh
