# `make test` is `python3 tasks.py test`, and so on. GROUPS and ROWS are the benchmarks' arguments.

PYTHON ?= python3
TASKS := demo test test-base lint bench bench-interfaces docs

.PHONY: $(TASKS)
.NOTPARALLEL:

bench: ARGUMENTS = $(GROUPS)
bench-interfaces: ARGUMENTS = $(ROWS)

$(TASKS):
	$(PYTHON) tasks.py $@ $(ARGUMENTS)
