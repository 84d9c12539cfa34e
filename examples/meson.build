subdir('instances')

cli_sources = files(
  'cli/advice.cpp',
  'cli/arguments.cpp',
  'cli/baseline.cpp',
  'cli/compare.cpp',
  'cli/data_options.cpp',
  'cli/demo.cpp',
  'cli/denoise.cpp',
  'cli/diagnose.cpp',
  'cli/evaluate.cpp',
  'cli/export.cpp',
  'cli/files.cpp',
  'cli/inspect.cpp',
  'cli/main.cpp',
  'cli/monitor.cpp',
  'cli/predict.cpp',
  'cli/report_option.cpp',
  'cli/results.cpp',
  'cli/table.cpp',
  'cli/train.cpp',
  'cli/training_arguments.cpp',
)

example_programs = {}
foreach name, extra : {
  'checkpoint': json_dep,
  'custom_layer': json_dep,
  'deep_belief_network': [],
  'denoise_signal': [],
  'denoising_autoencoder': [],
  'first_network': [],
  'kernel_autoencoder': [],
  'regression': [],
}
  example = executable(name, name + '.cpp', dependencies: [float_instances, extra], link_with: double_instances)
  if not is_disabler(example)
    example_programs += {name: example}
  endif
endforeach

paper_programs = {}
foreach name : ['zhao', 'wang']
  paper = executable(name, 'papers' / name + '.cpp', dependencies: [application_instances, file_deps])
  if not is_disabler(paper)
    paper_programs += {name: paper}
  endif
endforeach
