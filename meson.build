project(
  'rkhsnet',
  'cpp',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: [
    'cpp_std=c++20',
    'optimization=2',
    'debug=false',
    'b_ndebug=true',
    'warning_level=2',
    # Files are compiled in groups, which share the work of reading the headers.
    'unity=on',
    'unity_size=12',
  ],
)

eigen_dep = dependency('eigen3', version: '>=3.4', include_type: 'system')
rkhsnet_dep = declare_dependency(include_directories: 'include', dependencies: [eigen_dep, dependency('threads')])
meson.override_dependency('rkhsnet', rkhsnet_dep)
if meson.is_subproject()
  subdir_done()
endif

install_subdir('include/rkhsnet', install_dir: get_option('includedir'))
import('pkgconfig').generate(
  name: 'rkhsnet',
  description: 'A minimal deep learning framework, and machine fault diagnosis built on it',
  requires: 'eigen3 >= 3.4',
  libraries: dependency('threads'),
  install_dir: get_option('datadir') / 'pkgconfig',
)
cmake_dir = get_option('datadir') / 'cmake/rkhsnet'
foreach name : ['rkhsnetConfig.cmake', 'rkhsnetConfigVersion.cmake']
  configure_file(
    input: '.cmake' / name + '.in',
    output: name,
    configuration: {
      'version': meson.project_version(),
      'config_dir': get_option('prefix') / cmake_dir,
      'include_dir': get_option('prefix') / get_option('includedir'),
    },
    format: 'cmake@',
    install_dir: cmake_dir,
  )
endforeach

cpp = meson.get_compiler('cpp')

# These flags stay inside this project: a dependent gets the headers and Eigen, and nothing else.
add_project_arguments(cpp.get_supported_arguments('-Wconversion', '-Wshadow'), language: 'cpp')
if get_option('native')
  add_project_arguments(cpp.first_supported_argument('-march=native', '-mcpu=native'), language: 'cpp')
endif
# Before 12.3, GCC warns about its own AVX-512 headers.
if cpp.get_id() == 'gcc' and cpp.version().version_compare('<12.3')
  if cpp.get_define('__AVX512F__', args: get_option('native') ? cpp.get_supported_arguments('-march=native') : []) != ''
    add_project_arguments('-Wno-uninitialized', '-Wno-maybe-uninitialized', language: 'cpp')
  endif
endif
# It also mistakes a value in Eigen 5's own dot product for uninitialised.
if cpp.get_id() == 'gcc' and eigen_dep.version().version_compare('>=5')
  add_project_arguments('-Wno-maybe-uninitialized', language: 'cpp')
endif

json_dep = dependency('nlohmann_json', required: get_option('json'), include_type: 'system', disabler: true)
matio_dep = dependency('matio', required: get_option('mat'), include_type: 'system', disabler: true)
zlib_dep = dependency('zlib', required: get_option('mat'), include_type: 'system', disabler: true)
hdf5_dep = dependency('hdf5', language: 'cpp', method: 'pkg-config', required: get_option('mat'), include_type: 'system', disabler: true)
iconv_dep = dependency('iconv', required: false)
wav_dep = dependency('sndfile', required: get_option('wav'), include_type: 'system', disabler: true)
protozero_dep = cpp.has_header('protozero/pbf_writer.hpp', required: get_option('onnx')) ? declare_dependency() : disabler()
file_deps = [json_dep, matio_dep, zlib_dep, hdf5_dep, iconv_dep, wav_dep, protozero_dep]

cli_feature = get_option('cli').require(
  json_dep.found() and matio_dep.found() and zlib_dep.found() and hdf5_dep.found() and wav_dep.found() and protozero_dep.found(),
  error_message: 'the program needs nlohmann/json, matio, zlib, HDF5, libsndfile and protozero',
)
cli11_dep = dependency('CLI11', required: cli_feature, include_type: 'system', disabler: true)

subdir('examples')

# Declared here, so that it lands at the top of the build folder.
program = executable(
  'rkhsnet',
  cli_sources,
  cpp_args: '-DRKHSNET_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [model_file_instances, file_deps, cli11_dep],
  install: true,
)
if is_disabler(program) and get_option('cli').allowed()
  warning('The rkhsnet program is not built: it needs CLI11, nlohmann/json, matio, zlib, HDF5, libsndfile and protozero.')
endif

subdir('tests')
subdir('bench')
