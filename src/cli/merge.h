/* Runs a merge, and then the job that the options ask for on its output. */
#pragma once

#include "cli/run.h"
#include "cli/sources.h"

/* Returns the exit status. */
int run_merge(cli_session *session, const cli_sources *sources);
