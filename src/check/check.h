/* The consumer that prints a diagnosis of the trace's clocks. */
#pragma once

#include "timeline/consumer.h"

nc_consumer *nc_check_new(nc_stage *stage);
