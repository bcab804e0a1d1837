#include "slipway/cli/program.hpp"

int main(int argc, char** argv) {
  return slipway::cli::run_program({argv, argv + argc});
}
