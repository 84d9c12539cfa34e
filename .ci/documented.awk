# Checks that the first file, the API page, names every public type of the headers that follow it.
NR == FNR {
  for (i = split($0, words, /[^A-Za-z0-9]+/); i > 0; i--) named[words[i]] = 1
  next
}

FNR == 1 { hidden = 0 }
/^namespace .*detail/ { hidden = 1 }
/^}  \/\/ namespace .*detail/ { hidden = 0 }

!hidden && /^(class|struct|enum class|using|concept) / && !/^(class|struct) [A-Za-z]+;/ {
  split($1 == "enum" ? $3 : $2, words, /[^A-Za-z0-9]/)
  if (words[1] in named) next
  print FILENAME ": " words[1] " is not in the API page"
  failed = 1
}

END { exit failed }
