// Builds the ops for a kernel's expressions at the rows and columns of a register tile.
#pragma once
#include "passes/tensor/graph/graph.h"

enum { MAX_TILE_ROWS = 8, MAX_TILE_COLUMNS = 8 };

typedef struct {
  int row, column;
} TilePosition;

typedef struct {
  Value *items[MAX_TILE_ROWS][MAX_TILE_COLUMNS];
} TileValues;

// A nested region works on a copy, made by enter_block.
typedef struct {
  const Graph *graph;
  const Kernel *kernel;
  const KernelParameterVec *parameters;
  Value *const *slice_indices;
  Builder builder;
  Arena *arena;
  Map *cache; // what has been built, by block
  int row_count;
  int width; // the lanes of all columns together
  // A loop's index is its value in the row (or 0 for null), plus its offset in the row.
  Value *indices[MAX_TILE_ROWS][MAX_LOOPS];
  int64_t offsets[MAX_TILE_ROWS][MAX_LOOPS];
  TileValues accumulators;
  int version; // changes with the offsets and accumulators
} TileBuilder;

static inline int count_columns(const TileBuilder *tile) {
  return (int)ceil_div(tile->width, tile->kernel->tiling.lane_count);
}
#define FOR_POSITIONS(position, tile) \
  for (TilePosition position = {}; position.row < (tile)->row_count; \
       position = position.column + 1 < count_columns(tile) \
                      ? (TilePosition){position.row, position.column + 1} \
                      : (TilePosition){position.row + 1})

// A vector with the lanes of the column, or a scalar if it has only one.
Type *get_column_type(const TileBuilder *tile, Type *element, int column);
// The value has the column's type.
Value *build_expression(TileBuilder *tile, const Expression *expression, TilePosition position);
void build_tile_store(TileBuilder *tile, const Expression *target, Value *value,
                      TilePosition position);
// Prefetches at `address` plus `offset`, for the first row.
void build_prefetch(TileBuilder *tile, const Buffer *buffer, Linear address, Value *offset);
// x OP constant
Value *build_index_op(Builder *b, const OpDef *def, Value *x, int64_t constant);
