# Add homepage, main_repo and primary_contact when submitting. ClusterFuzzLite needs none of them.
language: c
fuzzing_engines: [libfuzzer]
# MemorySanitizer would need instrumented builds of the system's libraries.
sanitizers: [address, undefined]
base_os_version: ubuntu-24-04
