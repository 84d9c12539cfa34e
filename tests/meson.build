# Debian's doctest has no pkg-config file.
if not cpp.has_header('doctest/doctest.h', required: get_option('tests'))
  subdir_done()
endif
test_dep = declare_dependency(
  include_directories: '.',
  compile_args: ['-UNDEBUG', '-DRKHSNET_FIXTURES="@0@"'.format(meson.current_source_dir() / 'fixtures')],
  link_with: [static_library('test-main', 'support/main.cpp', build_by_default: false), double_instances],
)

# The library's templates come from the instances, as they ship. The tests themselves compile twice as fast at -O1.
quick = get_option('optimization') == '0' ? [] : ['optimization=1']
framework_tests = executable(
  'framework-tests',
  'bench/reference_test.cpp',
  'core/core_test.cpp',
  'core/file_test.cpp',
  'core/threads_test.cpp',
  'layers/bands_test.cpp',
  'layers/features_test.cpp',
  'layers/fusion_test.cpp',
  'layers/layers_test.cpp',
  'layers/rkhs_denoiser_test.cpp',
  'math/fft_test.cpp',
  'math/loops_test.cpp',
  'nn/network_test.cpp',
  'optim/optimizer_test.cpp',
  'rkhs/kernel_fit_test.cpp',
  'rkhs/regression_test.cpp',
  'rkhs/smoother_test.cpp',
  'signal/envelope_test.cpp',
  'signal/signal_test.cpp',
  'train/everyday_test.cpp',
  'train/fit_test.cpp',
  'train/pretrain_test.cpp',
  dependencies: [test_dep, float_instances],
  override_options: quick,
)
test('framework', framework_tests, timeout: 900)

# The counter replaces malloc, as the sanitizers do too.
counts_allocations = cpp.has_function('__libc_malloc') and get_option('b_sanitize') == 'none'
application_tests = executable(
  'application-tests',
  'deploy/stream_test.cpp',
  'diagnosis/condition/diagnose_test.cpp',
  'diagnosis/condition/monitor_test.cpp',
  'diagnosis/data/copies_test.cpp',
  'diagnosis/data/scaling_test.cpp',
  'diagnosis/data/split_test.cpp',
  'diagnosis/further_training_test.cpp',
  'diagnosis/models/rkhs_bands_layers_test.cpp',
  'diagnosis/models/rkhs_bands_test.cpp',
  'diagnosis/simulate/simulate_test.cpp',
  'diagnosis/threads_test.cpp',
  'diagnosis/training_test.cpp',
  'diagnosis/trust_test.cpp',
  'io/text_test.cpp',
  'io/time_axis_test.cpp',
  'report/chart_test.cpp',
  counts_allocations ? ['support/count_malloc.cpp', 'train/allocation_test.cpp'] : [],
  dependencies: [test_dep, application_instances, iconv_dep],
  override_options: quick + ['unity_size=99'],
)
test('application', application_tests, timeout: 900)

# A part of the above, small enough to build again under ThreadSanitizer.
executable(
  'thread-tests',
  'support/main.cpp',  # First, since doctest is included only once in a unity build.
  'core/threads_test.cpp',
  'deploy/stream_test.cpp',
  'diagnosis/threads_test.cpp',
  include_directories: '.',
  dependencies: rkhsnet_dep,
  build_by_default: false,
)

model_tests = executable(
  'model-tests',
  'deploy/model_file_test.cpp',
  'deploy/released_test.cpp',
  'serialize/checkpoint_test.cpp',
  'serialize/network_file_test.cpp',
  'serialize/pytorch_weights_test.cpp',
  dependencies: [test_dep, model_file_instances],
  override_options: quick,
)
test('models', model_tests, timeout: 900)

file_tests = executable(
  'file-tests',
  'cli/batch_test.cpp',
  'cli/deploy_test.cpp',
  'cli/diagnose_test.cpp',
  'cli/fetch_test.cpp',
  'cli/inputs_test.cpp',
  'cli/monitor_test.cpp',
  'cli/output_test.cpp',
  'cli/program_test.cpp',
  'cli/uneven_test.cpp',
  'fuzz/mutation_test.cpp',
  'io/formats_test.cpp',
  'io/hdf5_test.cpp',
  'io/instruments_test.cpp',
  'io/manifest_test.cpp',
  dependencies: [test_dep, model_file_instances, file_deps],
  override_options: quick,
)
test('files', file_tests, args: '--source-file-exclude=*/cli/*', timeout: 900)
if not is_disabler(program)
  foreach name, filter : {'program': '--test-suite-exclude=slow', 'program-slow': '--test-suite=slow'}
    test(
      name,
      file_tests,
      args: ['--source-file=*/cli/*', filter],
      env: {'RKHSNET_PROGRAM': program.full_path()},
      depends: program,
      suite: name.endswith('slow') ? 'slow' : [],
      timeout: 900,
    )
  endforeach
endif

executable('export-networks', 'shipping/export_networks.cpp', dependencies: [float_instances, json_dep, protozero_dep],
           link_with: double_instances, override_options: quick)

if cpp.get_id() == 'clang'
  executable(
    'fuzz',
    'fuzz/fuzz.cpp',
    cpp_args: '-fsanitize=fuzzer',
    link_args: '-fsanitize=fuzzer',
    dependencies: [test_dep.partial_dependency(compile_args: true, includes: true), model_file_instances, file_deps],
    build_by_default: false,
  )
endif

foreach name, example : example_programs
  test(name, example, suite: 'examples', timeout: 300)
endforeach
foreach name, paper : paper_programs
  test(name, paper, args: ['--quick', '-o', meson.current_build_dir() / 'papers'], suite: 'slow', timeout: 600)
endforeach
