#!/usr/bin/env bash
# Makes an archive of the working tree, installs from it, and uses the result in every way that docs/shipping.md names.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
quietly() { "$@" >"$scratch/log" 2>&1 || { cat "$scratch/log"; return 1; }; }

mkdir "$scratch/origin"
git -C "$root" ls-files -z --cached --others --exclude-standard | tar -C "$root" --null -T - -c | tar -C "$scratch/origin" -x
cd "$scratch/origin"
git init -q -b main && git add -A && git -c user.name=check -c user.email=check@invalid commit -qm check
quietly meson setup build -Dtests=disabled -Dbenchmarks=disabled
quietly meson dist -C build --no-tests
cd "$scratch"
tar -xf origin/build/meson-dist/rkhsnet-*.tar.xz
quietly meson setup built rkhsnet-*/ --prefix "$scratch/prefix" -Dcli=enabled -Doptimization=1
quietly meson compile -C built rkhsnet
quietly meson install -C built --no-rebuild
rm -r built rkhsnet-*/
quietly prefix/bin/rkhsnet demo
[[ -s rkhsnet-demo/report.html ]]

cp -r "$root/tests/shipping/consumer" .
installed=$scratch/prefix/share/pkgconfig
with_flags() { mkdir "$1" && g++ -std=c++20 consumer/main.cpp -o "$1/consumer" "${@:2}"; }
with_cmake() { quietly cmake -G Ninja -S consumer -B "$@" && quietly ninja -C "$1"; }
with_meson() { quietly meson setup "$1" consumer "${@:2}" && quietly ninja -C "$1"; }

# shellcheck disable=SC2046
with_flags by-pkg-config $(PKG_CONFIG_PATH=$installed pkg-config --cflags --libs rkhsnet)
with_flags by-hand -I origin/include -I /usr/include/eigen3
with_cmake by-find-package -DCMAKE_PREFIX_PATH="$scratch/prefix"
with_cmake by-fetch-content -DRKHSNET_URL="file://$scratch/origin"
with_meson by-dependency --pkg-config-path "$installed"
mkdir consumer/subprojects
printf '[wrap-git]\nurl = file://%s\nrevision = main\n[provide]\ndependency_names = rkhsnet\n' "$scratch/origin" >consumer/subprojects/rkhsnet.wrap
with_meson by-wrap --force-fallback-for rkhsnet
for way in by-*; do
  "$way/consumer"
  echo "$way works"
done
if grep -E -- '-march|-Wconversion|-DNDEBUG' by-*/build.ninja "$installed/rkhsnet.pc"; then exit 1; fi
