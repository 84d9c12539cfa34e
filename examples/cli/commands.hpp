#pragma once

#include "arguments.hpp"

namespace rkhsnet::cli {

// Each adds one command, with its options and its action.
void add_demo(Program& program);
void add_diagnose(Program& program);
void add_baseline(Program& program);
void add_monitor(Program& program);
void add_train(Program& program);
void add_evaluate(Program& program);
void add_predict(Program& program);
void add_denoise(Program& program);
void add_inspect(Program& program);
void add_compare(Program& program);
void add_export(Program& program);

}  // namespace rkhsnet::cli
