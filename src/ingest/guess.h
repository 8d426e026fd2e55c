/* guess.h: the shape that a load will probably have, from a few blocks of its files. */
#pragma once

#include "ingest/load.h"

MUST_USE Status guess_shape(const Load *load, const Plan *plan, const Shape **out, Error *error);
