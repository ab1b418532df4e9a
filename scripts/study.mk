# A study for `make -j`: each cell is one command with a folder of its own, and the last step merges them.
#
#   make -f scripts/study.mk -j 4 SYMBOLS="20k 200k" SEEDS="1 2 3"
#
# docs/studies.md describes the variables. Paths must have no spaces.

TRACEMARK ?= tracemark
MODEL ?= prism-models/slot.nm
PROPS ?= prism-models/slot.props
CONSTS ?= r=3 r=5
SYMBOLS ?= 20k 80k 320k
METHODS ?= evidence alergia
SEEDS ?= 1 2 3 4
OPTIONS ?=
OUT ?= out/study

# A target's name cannot hold `=`, so `@` stands for it.
CELLS := $(foreach const,$(or $(subst =,@,$(CONSTS)),none),$(foreach symbols,$(SYMBOLS),\
           $(foreach method,$(METHODS),$(foreach seed,$(SEEDS),\
             $(OUT)/cells/$(const)/$(symbols)/$(method)/$(seed)))))
part = $(word $1,$(subst /, ,$*))

.PHONY: study always

study: $(CELLS:=/results.json)
	$(TRACEMARK) merge $(CELLS) --out $(OUT) > /dev/null

$(OUT)/cells/%/results.json: $(MODEL) $(PROPS) $(OUT)/settings.txt
	$(TRACEMARK) run $(MODEL) $(PROPS) $(addprefix --const=,$(filter-out none,$(subst @,=,$(call part,1)))) \
	  --symbols $(call part,2) --method $(call part,3) --seed $(call part,4) $(OPTIONS) \
	  --threads 1 --quiet --out $(@D) > /dev/null

# This file changes only with the version or the shared settings, and then every cell is out of date.
$(OUT)/settings.txt: always
	@mkdir -p $(@D)
	@{ $(TRACEMARK) --version && echo $(MODEL) $(PROPS) $(OPTIONS); } > $@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi
