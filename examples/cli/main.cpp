#include <csignal>
#include <iostream>
#include <new>
#include <rkhsnet/core/file.hpp>

#include "commands.hpp"
#include "table.hpp"

int main(int argc, char** argv) {
  using namespace rkhsnet::cli;
#ifdef SIGXFSZ
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));  // A file-size limit then fails the write, which cleans up.
#endif
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(number, rkhsnet::PendingFile::on_signal) == SIG_IGN)
      static_cast<void>(std::signal(number, SIG_IGN));
  }
  try {
    Program program("rkhsnet", "Diagnoses machine faults from noisy vibration recordings.", RKHSNET_VERSION);
    add_demo(program);
    add_diagnose(program);
    add_baseline(program);
    add_monitor(program);
    add_train(program);
    add_evaluate(program);
    add_predict(program);
    add_denoise(program);
    add_inspect(program);
    add_compare(program);
    add_export(program);
    const int status = program.run(argc, argv);
    rkhsnet::require(static_cast<bool>(std::cout.flush()), "cannot write to standard output");
    return status;
  } catch (const std::bad_alloc&) {
    std::cerr << "rkhsnet: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "rkhsnet: " << printable(with_advice(error), "\n") << '\n';
  }
  return 1;
}
