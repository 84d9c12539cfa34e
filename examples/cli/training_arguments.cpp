#include "training_arguments.hpp"

namespace rkhsnet::cli {

void TrainingArguments::add_to(Command& command) {
  command_ = command;
  ModelOptions& model = options_.model;
  command.option("--window", "N", window_, "Samples in a window [for rkhs-bands, 16 to 32 shaft turns; else 2048]")
      .at_least(1)
      .choice("--scale", std::span(scale_names).first(2), options_.scale,
              "Standardise by the training set, or each window by itself [dataset; window if noise is added]")
      .list("--test-snr", "DB", test_snr_, "Another noise level for the test set; \"none\" keeps it clean");
  data.add_to(command);
  command.option("--folds", "K", folds_, "Cross-validate: test on each of K folds of groups or recordings in turn")
      .at_least(2);
  command.section("Training")
      .option("--epochs", "N", options_.epochs,
              "The most epochs [50 for sae; else 200. rkhs-bands is solved in one step]")
      .at_least(1)
      .option("--patience", "N", options_.patience, "Stop after this many epochs without progress; 0 never does")
      .at_least(0)
      .option("--batch", "N", options_.batch, "Windows in a batch")
      .at_least(1)
      .choice("--optimizer", method_names, options_.optimizer, "[adam; sgd for sae]")
      .option("--learning-rate", "R", options_.learning_rate,
              "[the model's; with another optimizer, 0.001 for adam and 0.1 for sgd]")
      .positive()
      .choice("--augment", switch_names, augment_, "Add fresh noise of random strength in training [on for rkhs-bands]")
      .flag("--ignore-rpm", ignore_rpm_, "Train without the shaft speed, and so without the fault frequencies")
      .section("The denoiser of rkhs-cnn and rkhs-dbn")
      .option("--sigma2", "S", model.denoiser.sigma2, "Its width, in samples squared [from the data]")
      .option("--lambda", "L", lambda_, "The start of its lambda [from the data]")
      .positive()
      .flag("--train-sigma", model.denoiser.train_sigma, "Train its width too")
      .option("--terms", "N", model.denoiser.terms, "Above 0, a hybrid kernel of so many bands, which all train")
      .section("The dense models: dbn, rkhs-dbn, sae and kae")
      .choice("--input", input_names, model.input, "What they see of a window [raw; fft for sae and kae]")
      .list("--hidden", "N,N", model.hidden, "The widths of the hidden layers [the paper's]")
      .option("--pretrain-epochs", "N", options_.pretrain_epochs, "For each layer [50; 10 for sae and kae]")
      .at_least(0)
      .section("The kernel of kae")
      .choice("--kernel", mercer_kernel_names, model.gram_row.kernel, "Its form")
      .option("--kernel-parameter", "P", model.gram_row.parameter,
              "Its sigma, or the polynomial's scale [from the data]")
      .option("--centres", "N", model.gram_row.centres, "The most training windows to compare each window with")
      .section("Options");
}

TrainingOptions TrainingArguments::resolve(const std::vector<std::string>& models) const {
  TrainingOptions options = options_;
  options.window = window_.value_or(0);
  options.split = data.split;
  options.hop = data.hop;
  options.seed = data.seed;
  options.use_rpm = !ignore_rpm_;
  if (augment_) options.model.augment = *augment_ == Switch::on;
  options.threads = data.threads;
  check_usage([&] {
    const auto only_for = [&](auto has, std::initializer_list<const char*> names) {
      const auto count = std::ranges::count_if(
          models, [&](const std::string& name) { return std::invoke(has, ModelOptions{name}.kind()); });
      for (const char* name : names)
        require(count > 0 || !command_->given(name), name, " does not apply to ", join(models, " or "));
    };
    only_for(&ModelKind::denoiser, {"--sigma2", "--lambda", "--train-sigma", "--terms"});
    only_for(&ModelKind::dense, {"--input", "--hidden", "--pretrain-epochs"});
    only_for(&ModelKind::gram_row, {"--kernel", "--kernel-parameter", "--centres"});
    require(test_snr_.size() <= 1, "--test-snr takes one level");
    if (!test_snr_.empty()) options.test_snr = test_snr_.front().value_or(no_noise);
    require(!folds_ || !command_->given("--test-fraction"), "give either --folds or --test-fraction");
    options.split.folds = folds_.value_or(0);
    options.model.name = models.front();
    if (lambda_) options.model.denoiser.gamma = std::log(*lambda_);
    require(std::abs(options.model.denoiser.gamma.value_or(0)) <= RkhsDenoiserOptions::log_lambda_bound,
            "--lambda must lie between exp(-27) and exp(27)");
    options.validate();
  });
  return options;
}

}  // namespace rkhsnet::cli
