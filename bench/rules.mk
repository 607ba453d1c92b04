BENCH_SIZES ?= 10000 200000000 2000000000
BENCH_SUPPORT := $(call objects,fuzz/support/protobuf.c)
PEER_SUPPORT := $(call objects,bench/peer.c) $(BENCH_SUPPORT) $(LIBRARY_OBJECTS)

$(BUILD)/bench/%: $(BUILD)/objects/bench/%.o $(BENCH_SUPPORT)
	@mkdir -p $(@D)
	$(LINK) $^ $(NANOPB) $(LIBS) -o $@

$(BUILD)/bench/library: $(LIBRARY_OBJECTS)
$(BUILD)/bench/peer_nanopb: $(PEER_SUPPORT) $(GENERATED)/peer.pb.o
$(call objects,bench/peer_nanopb.c) tidy/bench/peer_nanopb.c: $(GENERATED)/peer.pb.h

$(GENERATED)/%.pb.h $(GENERATED)/%.pb.c: bench/%.proto bench/%.options
	@mkdir -p $(@D)
	$(call say,GEN)nanopb_generator.py -q -I bench -D $(@D) $*.proto

$(BUILD)/bench/peer_protobuf: bench/peer_protobuf.cc $(PEER_SUPPORT)
	@mkdir -p $(BUILD)/protobuf $(@D)
	$(QUIETLY)protoc -I bench --cpp_out=$(BUILD)/protobuf bench/peer.proto
	$(call say,CXX)$(CXX) -O2 -I. -isystem $(BUILD)/protobuf $^ $(BUILD)/protobuf/peer.pb.cc $(NANOPB) $(LIBS) -lprotobuf -o $@

.PHONY: bench
bench: all $(addprefix $(BUILD)/bench/,generate profile library peer_nanopb peer_protobuf) ## Print the table of speeds; TRACES and JSON_TRACES add files
	$(PYTHON) -B bench/run.py --build $(BUILD) --sizes $(BENCH_SIZES) -- $(TRACES)
	$(PYTHON) -B bench/cores.py --build $(BUILD) --sizes $(BENCH_SIZES) -- $(TRACES)
	$(PYTHON) -B bench/profiles.py --build $(BUILD) --sizes $(BENCH_SIZES)
	$(PYTHON) -B bench/json_input.py $(BUILD) 100000000 $(JSON_TRACES)
