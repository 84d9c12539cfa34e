# Checks that the library's includes run one way, as the table in docs/architecture.md says, that the framework knows
# nothing of the application, and that only the headers named there use another library than Eigen.
BEGIN {
  below["core"] = ""
  below["math"] = "core"
  below["optim"] = "math"
  below["signal"] = "math"
  below["nn"] = "math"
  below["rkhs"] = "signal"
  below["layers"] = "nn,rkhs"
  below["train"] = "layers,optim"
  below["serialize"] = "train"
  below["framework.hpp"] = "train,serialize"

  below["diagnosis/data"] = "framework.hpp"
  below["model layers"] = "framework.hpp"
  below["diagnosis/simulate"] = "diagnosis/data"
  below["diagnosis/condition"] = "diagnosis/data,model layers"
  below["io"] = "diagnosis/data"
  below["deploy"] = "diagnosis/condition"
  below["diagnosis/models"] = "deploy"
  below["diagnosis"] = "diagnosis/models"
  below["report"] = "diagnosis,diagnosis/condition"
  below["rkhsnet.hpp"] = "diagnosis,diagnosis/condition,diagnosis/simulate"
}

function part_of(header,    path, depth) {
  if (header == "rkhsnet/signal/bearing.hpp") return "diagnosis/simulate"  # Programs written for 0.1.0 name this path.
  if (header ~ /^rkhsnet\/diagnosis\/models\/.*\/layers\//) return "model layers"
  depth = split(header, path, "/")
  return path[2] == "diagnosis" && depth > 3 ? path[2] "/" path[3] : path[2]
}

function reaches(from, to,    steps, i) {
  if (from == to) return 1
  for (i = split(below[from], steps, ","); i > 0; i--) if (reaches(steps[i], to)) return 1
  return 0
}

function needs_more(header,    next_headers, i) {
  if (header in foreign) return header
  for (i = split(includes[header], next_headers, " "); i > 0; i--) if (needs_more(next_headers[i])) return next_headers[i]
  return ""
}

function trains(header,    next_headers, i) {
  if (part_of(header) ~ /^(optim|train|diagnosis|diagnosis\/models)$/) return 1
  for (i = split(includes[header], next_headers, " "); i > 0; i--) if (trains(next_headers[i])) return 1
  return 0
}

function complain(message) {
  print message
  failed = 1
}

FNR == 1 {
  header = substr(FILENAME, length("include/") + 1)
  in_framework = reaches("framework.hpp", part_of(header))
}

in_framework && tolower($0) ~ /bearing|rpm|shaft|recording|classifier|verdict|manifest/ {
  complain(header ":" FNR " is in the framework, but speaks of the application")
}

/"[^"]*--[a-z]+[^"]*"/ { complain(header ":" FNR " names a command-line flag") }

/^#include/ {
  target = substr($2, 2, length($2) - 2)
  if (target ~ /^rkhsnet\//) {
    includes[header] = includes[header] " " target
    if (!reaches(part_of(header), part_of(target))) complain(header " may not include " target)
  } else if ($2 ~ /^"/) {
    complain(header " must include " target " by its full path")
  } else if (target ~ /\./ && target !~ /^(unistd|io|fcntl|sys\/stat)\.h$/) {
    foreign[header] = target
  }
}

END {
  culprit = needs_more("rkhsnet/rkhsnet.hpp")
  if (culprit) complain("rkhsnet.hpp must need Eigen alone, but reaches another library through " culprit)
  if (trains("rkhsnet/deploy/model_file.hpp") || trains("rkhsnet/deploy/stream.hpp")) complain("running a model must need no training code")
  exit failed
}
