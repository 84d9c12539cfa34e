#!/usr/bin/env bash
# Downloads the CWRU bearing recordings from their home into a folder, verifies them, and writes three manifests there.
# A file that is already there and whole is kept. CWRU_URL names a mirror, and CWRU_FILES another list.
set -euo pipefail

if (($# > 1)) || [[ ${1:-} == -* ]]; then
  echo "Usage: ./run fetch [FOLDER]" >&2
  exit 2
fi
folder=${1:-data}
home=${CWRU_URL:-https://engineering.case.edu/sites/default/files}
list=${CWRU_FILES:-$(dirname "${BASH_SOURCE[0]}")/cwru_files.txt}

fail() {
  echo "$1" >&2
  exit 1
}

[[ -r $list ]] || fail "Cannot read the list of files, $list"

checksum() { sha256sum <"$1" | cut -d' ' -f1; }

while read -r number khz _ _ _ _ sum; do
  target=$folder/cwru$khz/$number.mat
  if [[ -e $target ]]; then
    [[ $(checksum "$target") == "$sum" ]] || fail "$target is not the file expected. Move it away, and run this again."
    continue
  fi
  mkdir -p "$folder/cwru$khz"
  trap 'rm -f "$target.part"' EXIT
  echo "Downloading $target" >&2
  curl --fail --silent --show-error --location --retry 3 --output "$target.part" "$home/$number.mat" ||
    fail "Could not download $home/$number.mat. Run this again to go on from here."
  [[ $(checksum "$target.part") == "$sum" ]] || fail "$home/$number.mat has the wrong checksum, and was not kept."
  mv "$target.part" "$target"
done < <(grep -v '^#' "$list")

# manifest NAME MORE_COLUMNS CONDITION MORE_CELLS, the last two in awk.
manifest() {
  local target=$folder/$1.csv text
  text=$(awk -v OFS=, "BEGIN { print \"path,label,rate,channel,rpm$2\" }
    !/^#/ && ($3) { print \"cwru\" \$2 \"/\" \$1 \".mat\", \$4 == \"-\" ? \$3 : \$3 \"-\" \$4, \$2 * 1000, \"*_DE_time\", \$6 $4 }" "$list")
  if [[ -e $target && $(<"$target") != "$text" ]]; then
    echo "Kept $target, which has been changed" >&2
  else
    echo "$text" >"$target"
    echo "Wrote $target"
  fi
}

# shellcheck disable=SC2016
{
  manifest cwru-paper ,start,stop '$2 == 48 && $3 != "healthy"' ', 0, 150000'
  manifest cwru-12k ,location,size,load '$2 == 12' ', $3, $4, $5'
  manifest cwru-10 '' '$5 == 0 && ($2 == 12 || $3 == "healthy")' ''
}
echo "The recordings are from the Case Western Reserve University Bearing Data Center. Credit it when you publish."
