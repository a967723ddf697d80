CORPUS_PROGRAMS := $(BUILD)/tests/corpus/stress

$(CORPUS_PROGRAMS): %: %.o $(BUILD)/libparts.a $(CORE)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ -lzip $(STATIC_LIBS) -o $@

test-programs: $(CORPUS_PROGRAMS)
