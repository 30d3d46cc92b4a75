/* The subcommands. Each gets the arguments from its own name on, and returns the exit status. */
#pragma once

enum { EXIT_USAGE = 2 };

int daemon_main(int argc, char **argv);
int explain_main(int argc, char **argv);
int check_main(int argc, char **argv);
int replay_main(int argc, char **argv);
int tune_main(int argc, char **argv);
int advise_main(int argc, char **argv);
int cleanup_main(int argc, char **argv);
