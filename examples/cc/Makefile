# make CC="weft cc gcc", or CC="weft cc clang". With plain gcc, it prints the same, only later.
CFLAGS = -O2 -Wall -Wno-unknown-pragmas -ffp-contract=off

walks: walks.o
