# Checks that the library's includes run one way, as the table in docs/architecture.md says, and that only the headers
# named there use another library than Eigen.
BEGIN {
  below["core"] = ""
  below["math"] = "core"
  below["optim"] = "math"
  below["signal"] = "math"
  below["nn"] = "math"
  below["io"] = "signal"
  below["rkhs"] = "signal optim"
  below["layers"] = "nn rkhs"
  below["train"] = "layers"
  below["deploy"] = "layers"
  below["diagnosis"] = "train deploy"
  below["report"] = "diagnosis"
}

function reaches(from, to,    steps, i) {
  if (from == to) return 1
  for (i = split(below[from], steps, " "); i > 0; i--) if (reaches(steps[i], to)) return 1
  return 0
}

function needs_more(header,    next_headers, i) {
  if (header in foreign) return header
  for (i = split(includes[header], next_headers, " "); i > 0; i--) if (needs_more(next_headers[i])) return next_headers[i]
  return ""
}

function trains(header,    next_headers, i) {
  if (header ~ /^rkhsnet\/(optim|train|diagnosis)\//) return 1
  for (i = split(includes[header], next_headers, " "); i > 0; i--) if (trains(next_headers[i])) return 1
  return 0
}

function complain(message) {
  print message
  failed = 1
}

/^#include/ {
  header = substr(FILENAME, length("include/") + 1)
  target = substr($2, 2, length($2) - 2)
  if (target ~ /^rkhsnet\//) {
    includes[header] = includes[header] " " target
    split(target, to, "/")
    if (split(header, from, "/") > 2 && !reaches(from[2], to[2])) complain(header " may not include " target)
  } else if ($2 ~ /^"/) {
    complain(header " must include " target " by its full path")
  } else if (target ~ /\./ && target != "unistd.h") {
    foreign[header] = target
  }
}

END {
  culprit = needs_more("rkhsnet/rkhsnet.hpp")
  if (culprit) complain("rkhsnet.hpp must need Eigen alone, but reaches another library through " culprit)
  if (trains("rkhsnet/deploy/model_file.hpp") || trains("rkhsnet/deploy/stream.hpp")) complain("running a model must need no training code")
  exit failed
}
