/* describe.h - what is made, at build time, from the tables of options and the defaults.
 * Each writes to standard output. */
#pragma once

/* tagmill(1), in roff. */
void describe_commands(void);
/* A script for bash. */
void describe_completion(void);
/* docs/properties.md. */
void describe_properties(void);
