/* A stable sort that borrows from an arena, because qsort may call malloc. */
#pragma once

#include "base/arena.h"

/* Items begin with an int64_t key. Time is linear when they are already in order. */
void nc_sort(nc_arena *arena, void *items, size_t count, size_t size);

#define NC_SORT(arena, array) nc_sort(arena, (array).at, (array).count, sizeof *(array).at)
