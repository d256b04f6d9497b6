# BENCH='svm:letter,shuttle search' narrows the run to some topics, or to some of their workloads.
.PHONY: bench
bench: $(BUILD)/hinged | build/.test-packages
	@.ci/need wrk
	HINGED_BINARY=$(abspath $<) $(PYTHON) tests/bench/run.py $(BENCH)
