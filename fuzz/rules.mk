# Fuzz targets. Each builds with libFuzzer, and with a plain main() as a property test.
FUZZ_TARGETS := $(basename $(notdir $(wildcard fuzz/*.c)))
FUZZ_SUPPORT := $(call objects,$(filter-out %/replay.c,$(wildcard fuzz/support/*.c)))
FUZZ_OBJECTS := $(FUZZ_SUPPORT) $(LIBRARY_OBJECTS) $(GENERATED)/trace.pb.o
FUZZ_SECONDS ?= 60
FUZZ_CC ?= clang
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
LIB_FUZZING_ENGINE ?= -fsanitize=fuzzer
FUZZ_LINK ?= $(LINK)
SEEDS ?= $(BUILD)/seeds

$(BUILD)/replay/json_scanner $(BUILD)/fuzzers/json_scanner: PEER := -l:libjansson.a

$(BUILD)/replay/%: $(BUILD)/objects/fuzz/%.o $(call objects,fuzz/support/replay.c) $(FUZZ_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) $^ $(NANOPB) $(LIBS) $(PEER) -o $@

$(BUILD)/fuzzers/%: $(BUILD)/objects/fuzz/%.o $(FUZZ_OBJECTS)
	@mkdir -p $(@D)
	$(FUZZ_LINK) $(LIB_FUZZING_ENGINE) $^ $(NANOPB) $(LIBS) $(PEER) -o $@

.PHONY: replayers fuzzers seeds fuzz
replayers: $(FUZZ_TARGETS:%=$(BUILD)/replay/%)
fuzzers: $(FUZZ_TARGETS:%=$(BUILD)/fuzzers/%)

seeds: | $(AFTER_DEPS)
	$(PYTHON) -B tests/make_seeds.py $(SEEDS)

fuzz: seeds ## Run each fuzz target for FUZZ_SECONDS
	$(MAKE) BUILD=$(BUILD)/fuzz CC=$(FUZZ_CC) CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' fuzzers
	$(MAKE) $(FUZZ_TARGETS:%=fuzz-%)

fuzz-%:
	@mkdir -p $(BUILD)/fuzz/found/$*
	@$(BUILD)/fuzz/fuzzers/$* -max_total_time=$(FUZZ_SECONDS) -timeout=25 -max_len=4096 \
	    -dict=corpus/trace.dict -artifact_prefix=$(BUILD)/fuzz/$*- $(BUILD)/fuzz/found/$* $(SEEDS) \
	    2> $(BUILD)/fuzz/$*.log || { tail -n 60 $(BUILD)/fuzz/$*.log; exit 1; }
	@echo "$*: $$(tail -n 1 $(BUILD)/fuzz/$*.log)"
