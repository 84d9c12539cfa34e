executable(
  'inversion',
  'gram.cpp',
  'main.cpp',
  'report.cpp',
  'routes.cpp',
  'uneven.cpp',
  dependencies: [rkhsnet_dep, json_dep, cli11_dep],
  build_by_default: false,
)
