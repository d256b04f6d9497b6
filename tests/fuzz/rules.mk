# Runs each fuzz_NAME.c for FUZZ_SECONDS under libFuzzer, ASan and UBSan. FUZZ='csv json' picks
# some. What it learns, and any input that fails, is kept in build/fuzz/NAME/.
FUZZ ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 60
FUZZ_CC ?= clang
FUZZ_CXX ?= clang++

.PHONY: fuzz fuzzers run-fuzzers
fuzz: | build/.test-packages
	@.ci/need clang libclang-rt-dev
	@$(MAKE) run-fuzzers BUILD=build/fuzz SANITIZE=fuzz CORE_TUNING= CFLAGS='-O1 -g' \
		CC='$(FUZZ_CC)' CXX='$(FUZZ_CXX)'

# clang 14 mistakes {0} for an integer where it starts an atomic pointer.
# clang takes many minutes to instrument the unrolled loops.
sanitize_fuzz := $(sanitize_address) -fsanitize=fuzzer-no-link -DUNROLLED= -Wno-int-conversion
# Unrolled and then instrumented, the vector routines take minutes to compile.
build/fuzz/core/simd/simd%.o: TUNING += -O0
FUZZ_SHARED := $(patsubst %,$(BUILD)/%.o,$(filter-out tests/fuzz/fuzz_%,$(wildcard tests/fuzz/*.c)))
FUZZERS := $(FUZZ:%=$(BUILD)/fuzz_%)

$(FUZZERS): $(BUILD)/%: $(BUILD)/tests/fuzz/%.c.o $(FUZZ_SHARED) $(LIBRARY)
	@echo "  LINK $@"
	@$(CXX) $(LINK) -fsanitize=fuzzer -o $@ $^ $(LDLIBS)

fuzzers: $(FUZZERS)

run-fuzzers: $(FUZZERS)
	@set -e; for name in $(FUZZ); do \
		echo "  FUZZ $$name"; \
		mkdir -p $(BUILD)/$$name/corpus; \
		$(PYTHON) tests/fuzz/seeds.py $$name $(BUILD)/$$name/corpus; \
		$(BUILD)/fuzz_$$name -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=20 \
			-verbosity=0 -print_final_stats=1 -dict=tests/fuzz/words.dict \
			-artifact_prefix=$(BUILD)/$$name/ $(BUILD)/$$name/corpus \
			$$(ls -d tests/fuzz/seeds/$$name 2>/dev/null); \
	done

-include $(wildcard $(BUILD)/tests/fuzz/*.d)
