#!/usr/bin/env bash
# Downloads the CWRU bearing recordings from their home into a folder, verifies them, and writes five manifests there.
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

# is_whole FILE CHECKSUM. Without a checksum it must start as a MAT file does. Its reader finds one that was cut.
is_whole() {
  if [[ $2 == - ]]; then
    [[ $(head -c 6 "$1") == MATLAB ]]
  else
    [[ $(sha256sum <"$1" | cut -d' ' -f1) == "$2" ]]
  fi
}

size_of() { if [[ -e $1 ]]; then wc -c <"$1"; else echo 0; fi; }

# download URL FILE. The server may cut a transfer, so it goes on from the file's end for as long as that grows.
download() {
  local before status restarts=0
  while true; do
    before=$(size_of "$2")
    curl --fail --silent --show-error --location --retry 3 --continue-at - --output "$2" "$1" && return
    status=$?
    if ((status == 33 && restarts++ < 3)); then # This server cannot resume.
      rm "$2"
    elif (($(size_of "$2") <= before)); then
      return 1
    fi
  done
}

while read -r number khz _ _ _ _ sum _; do
  target=$folder/cwru$khz/$number.mat
  if [[ -e $target ]]; then
    is_whole "$target" "$sum" || fail "$target is not the file expected. Move it away, and run this again."
    continue
  fi
  mkdir -p "$folder/cwru$khz"
  echo "Downloading $target" >&2
  download "$home/$number.mat" "$target.part" ||
    fail "Could not download $home/$number.mat. Run this again to go on from here."
  if ! is_whole "$target.part" "$sum"; then
    rm "$target.part"
    fail "$home/$number.mat has the wrong checksum or content, and was not kept."
  fi
  mv "$target.part" "$target"
done < <(grep -v '^#' "$list")

# manifest NAME MORE_COLUMNS RULES. The rules are in awk, and call row(label, channel, more cells).
manifest() {
  local target=$folder/$1.csv text
  text=$(awk -v OFS=, -v header="path,label,rate,channel,rpm$2" '
    function row(label, channel, more) { print "cwru" $2 "/" $1 ".mat", label, $2 * 1000, channel, $6 more }
    BEGIN { print header; drive_orders = ",3.5848,5.4152,2.3567,0.3983"; fan_orders = ",3.053,4.9469,1.9937,0.3817" }
    /^#/ { next }
    { fault = $4 == "-" ? $3 : $3 "-" $4; fan = $8 == "fan" }'"$3" "$list")
  if [[ -e $target && $(<"$target") != "$text" ]]; then
    echo "Kept $target, which has been changed" >&2
  else
    echo "$text" >"$target"
    echo "Wrote $target"
  fi
}

# shellcheck disable=SC2016
{
  manifest cwru-paper ,start,stop ' $2 == 48 && $3 != "healthy" { row(fault, "*_DE_time", ",0,150000") }'
  manifest cwru-12k ,location,size,load ' $2 == 12 && !fan { row(fault, "*_DE_time", "," $3 "," $4 "," $5) }'
  manifest cwru-10 '' ' $5 == 0 && !fan && ($2 == 12 || $3 == "healthy") { row(fault, "*_DE_time", "") }'
  manifest cwru-fan ,group,size,load,position,clear,bpfo,bpfi,bsf,ftf '
    fan { row($3, "*_FE_time", ",fan-" fault "," $4 "," $5 "," ($9 == "-" ? "" : $9) "," $10 fan_orders) }'
  # 99.mat holds the variables of 98.mat too, so each is named in full.
  manifest cwru-healthy ,group,end,load,bpfo,bpfi,bsf,ftf '
    $3 == "healthy" {
      row($3, sprintf("X%03d_DE_time", $1), ",drive-healthy,drive," $5 drive_orders)
      row($3, sprintf("X%03d_FE_time", $1), ",fan-healthy,fan," $5 fan_orders)
    }'
}
echo "The recordings are from the Case Western Reserve University Bearing Data Center. Credit it when you publish."
