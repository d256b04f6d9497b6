# The daemon with faults.c around its calls, for tests/http/test_faults.py.
WRAPPED := openat writev fdatasync renameat fsync unlinkat malloc calloc realloc
$(BUILD)/hinged-faulty: $(BUILD)/tests/faults/faults.c.o $(MAIN) $(LIBRARY)
	@echo "  LINK $@"
	@$(CXX) $(LINK) $(WRAPPED:%=-Wl,--wrap=%) -o $@ $^ $(LDLIBS)

http-test test: $(BUILD)/hinged-faulty
