# Each part comes with those before it, as the dependency NAME_instances. It is built only for the targets that ask for it.
libraries = []
foreach name, part : {
  'float': ['framework.hpp', []],
  'application': ['application.hpp', []],
  'model_file': ['model_file.hpp', json_dep],
}
  needs = [rkhsnet_dep, part[1]]
  libraries += static_library(name, name + '.cpp', dependencies: needs, build_by_default: false)
  header = '-include' + meson.current_source_dir() / part[0]
  set_variable(name + '_instances', declare_dependency(compile_args: header, link_with: libraries, dependencies: needs))
endforeach

# Only the tests use double.
double_instances = static_library('double', 'double.cpp', dependencies: rkhsnet_dep, build_by_default: false)
