# make bench   BENCH='svm:letter,shuttle search' narrows it to some topics, or to some of their parts
# make chart   draws docs/images/speed.svg from the figures that `make bench` last recorded

.PHONY: bench chart
bench: $(BUILD)/hinged $(BUILD)/gram-bench | build/.test-packages
	@.ci/need wrk
	HINGED_BINARY=$(abspath $<) $(PYTHON) tests/bench/run.py $(BENCH)

chart:
	@.ci/need python3-matplotlib
	$(PYTHON) tests/bench/chart.py $(BUILD)/figures docs/images/speed.svg

GRAM_BENCH := $(BUILD)/tests/bench/gram_avx2.c.o
$(BUILD)/gram-bench: $(GRAM_BENCH) $(LIBRARY)
	@echo "  LINK $@"
	@$(CXX) $(LINK) -o $@ $^ $(LDLIBS)
-include $(GRAM_BENCH:.o=.d)
