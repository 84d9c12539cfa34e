benchmark_dep = dependency('benchmark', required: get_option('benchmarks'), include_type: 'system', disabler: true)

executable('cases', 'cases.cpp', dependencies: [rkhsnet_dep, json_dep, benchmark_dep], build_by_default: false)

if get_option('benchmarks').allowed()
  subdir('inversion')
  executable('layers', 'layers.cpp', dependencies: float_instances, build_by_default: false)
  executable('regression', 'regression.cpp', dependencies: rkhsnet_dep, build_by_default: false)
  executable('monitor', 'monitoring/main.cpp', dependencies: [application_instances, file_deps], build_by_default: false)
endif
