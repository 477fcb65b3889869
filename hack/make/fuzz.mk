FUZZTIME ?= 20s
FUZZ_PACKAGES ?= $(sort $(dir $(shell git grep -l '^func Fuzz' -- '*_test.go')))

# go test -fuzz would compile every dependency again with coverage counters. Only Sluice's own packages need them.
.PHONY: fuzz
fuzz: ## Run each fuzz target for FUZZTIME, in FUZZ_PACKAGES or wherever there are any
	@for dir in $(FUZZ_PACKAGES); do \
		go test -c -o bin/fuzz.test -gcflags="$$(go list -m)/...=-d=libfuzzer" ./$$dir; \
		for target in $$(cd $$dir && $(CURDIR)/bin/fuzz.test -test.list '^Fuzz'); do \
			echo "$$dir $$target"; \
			(cd $$dir && $(CURDIR)/bin/fuzz.test -test.run '^$$' -test.fuzz "^$$target\$$" -test.fuzztime $(FUZZTIME) \
				-test.fuzzminimizetime 20x -test.fuzzcachedir $(CURDIR)/bin/fuzz/$$dir $(ARGS)); \
		done; \
	done
