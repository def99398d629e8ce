# One serial step decides when the build ends. The jobs beside it take longer in all.
BESIDE = beside1 beside2 beside3 beside4 beside5

all: link $(BESIDE)
generate:
	./codegen 0.6
link: generate
	./linker 0.2
$(BESIDE):
	./unrelated 0.25
