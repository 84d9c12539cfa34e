executable(
  'inversion',
  'gram.cpp',
  'main.cpp',
  'report.cpp',
  'routes.cpp',
  dependencies: [rkhsnet_dep, json_dep],
  build_by_default: false,
)
