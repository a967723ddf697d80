.PHONY: soak attach-cycles
# SOAK_MINUTES (30) and SOAK_KILLS (20) set its length.
soak: all
	@$(SETUP) build test
	@bash tests/long/soak.sh

attach-cycles: all
	@bash tests/long/attach_cycles.sh

.PHONY: test-oracle
test-oracle: all
	@$(SETUP) build test jdks
	@EVERY_PROGRAM=1 bash tests/scenarios/oracle_test.sh

.PHONY: test-endings
test-endings: all
	@EVERYWHERE=1 tests/run.sh tests/scenarios/endings_test.sh
