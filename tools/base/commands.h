// The entry point of each command. `argv[0]` is the command's name, and the result is the exit status.
#ifndef JTALLY_TOOLS_BASE_COMMANDS_H
#define JTALLY_TOOLS_BASE_COMMANDS_H

// Profiling a JVM
int record_main(int argc, char **argv);
int run_main(int argc, char **argv);
int list_main(int argc, char **argv);
int attach_main(int argc, char **argv);
int stop_main(int argc, char **argv);
int dump_main(int argc, char **argv);
int top_main(int argc, char **argv);
int holders_main(int argc, char **argv);
int causal_main(int argc, char **argv);
int agentpath_main(int argc, char **argv);
int options_main(int argc, char **argv);
int export_main(int argc, char **argv);

// Reading profiles
int report_main(int argc, char **argv);
int diff_main(int argc, char **argv);
int merge_main(int argc, char **argv);
int subtract_main(int argc, char **argv);
int check_main(int argc, char **argv);
int findings_main(int argc, char **argv);

// Checking jtally itself
int verify_main(int argc, char **argv);
int rewrite_main(int argc, char **argv);
int selftest_main(int argc, char **argv);

#endif
