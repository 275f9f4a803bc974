EXTENSION = sketch
EXTVERSION = 1.0
MODULE_big = sketch
OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/*.c src/*/*.c)))
DATA_built = sql/sketch--$(EXTVERSION).sql
REGRESS = setup types values collations aggregates sets windows scan scan_shapes scan_random \
	exchange golden catalog $(if $(filter 14 15,$(MAJORVERSION)),,soft_errors)
REGRESS_OPTS = --load-extension=sketch --encoding=UTF8 --no-locale
EXTRA_CLEAN = build

PG_CPPFLAGS = -Isrc
PG_CFLAGS = -std=gnu11 -fvisibility=hidden
SHLIB_LINK = -lm

# JIT inlining cannot reach hidden symbols, so bitcode would be of no use.
override with_llvm = no

PG_CONFIG ?= pg_config
export PG_CONFIG
PGXS := $(shell $(PG_CONFIG) --pgxs 2>/dev/null)

# Without PostgreSQL, the commands in tasks.mk still work: they install it first.
ifneq ($(wildcard $(PGXS)),)
include $(PGXS)
else
all install installcheck:
	$(error PostgreSQL's server headers were not found. Run scripts/require, or set PG_CONFIG)
endif

override CFLAGS += -Wno-declaration-after-statement

OWN_HEADERS = $(wildcard src/*.h src/*/*.h)
$(OBJS): $(OWN_HEADERS) build/configuration

# Changes, and so rebuilds every object, when the server or the flags do.
build/configuration: FORCE
	@mkdir -p build
	@echo '$(CC) $(CPPFLAGS) $(CFLAGS)' | cmp -s - $@ || echo '$(CC) $(CPPFLAGS) $(CFLAGS)' > $@
.PHONY: FORCE

# What both types have is written once, with @X@ for the type.
EACH_TYPE = $(addprefix sql/install/each_,type.sql functions.sql aggregates.sql)
$(DATA_built): $(wildcard sql/install/*.sql)
	{ cat sql/install/head.sql; \
	  for type in theta hll; do sed "s/@X@/$$type/g" $(EACH_TYPE); done; \
	  cat sql/install/tail.sql; } > $@

include scripts/tasks.mk
