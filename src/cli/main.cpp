#include "cli.hpp"

int main(int argc, char** argv) { return shardrand::cli::run(argc, argv); }
